"""Translators' files, which declare their languages."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from lxml import etree

from corpusclean.errors import InputError
from corpusclean.formats.catalog import has_seg_lines, module_of, open_reader
from corpusclean.formats.chunk import Key
from corpusclean.formats.markup import tmx
from corpusclean.formats.markup.segments import (
    Segment,
    SegmentLayout,
    SegmentReader,
    is_reversed,
    other_pairs,
)
from corpusclean.formats.markup.xml_units import MAX_UNIT_BYTES, Units
from corpusclean.formats.spec import (
    ROLE_OPTIONS,
    SAMPLE_BYTES,
    SAMPLE_ROWS,
    InputSpec,
    Languages,
    keys_for,
)
from corpusclean.inputs.look.checks import checked
from corpusclean.inputs.look.sample import with_declared_encodings
from corpusclean.inputs.look.stops import AS_NAMED, SwappedSides
from corpusclean.language.sides import shows_either
from corpusclean.language.tags import best_matches, same_language


def resolve(spec: InputSpec) -> InputSpec:
    if spec.format == "wmt" and len(spec.files) == 1 and has_seg_lines(spec.files[0]):
        raise InputError(
            f"{spec.name} holds the segments of one side: "
            "give the other side's file too, and no --format"
        )
    spec = with_declared_encodings(spec)
    is_unstated_po = False
    layout: SegmentLayout
    if spec.format == "tmx":
        spec, layout, fields = _of_memory(spec)
    else:
        first = _first_that_fits(spec)
        layout, fields = SegmentLayout(takes_one_pair=all(spec.languages)), list(first.fields)
        spec = _completed(spec, first.languages)
        is_unstated_po = spec.format == "po" and not any(first.languages)
    if all(spec.languages) and not spec.has_given_languages:
        spec = spec.note("the source is {!r} and the target {!r}".format(*spec.languages))
    src, tgt = keys_for(spec.languages)
    roles, keeps_drafts = _roles(spec, fields), "fuzzy" in spec.options.without
    layout = replace(layout, src=src, tgt=tgt, roles=roles, keeps_drafts=keeps_drafts)
    spec = replace(spec, layout=layout, checked_languages=spec.languages)
    if spec.checks_sides and (chunk := open_reader(spec, peeking=True).first_chunk()):
        sides = [lines.texts[:SAMPLE_ROWS] for lines in chunk.parse().survivors().sides]
        checked(spec, *sides)
        if is_unstated_po:
            _check_into_english(spec, sides)
    return spec


def _check_into_english(spec: InputSpec, sides: Sequence[Sequence[str]]) -> None:
    """A msgid is nearly always English, so the opposite needs the text to bear it out."""
    src, tgt = spec.languages
    is_unusual = tgt and same_language(tgt, "en") and not (src and same_language(src, "en"))
    if is_unusual and sides[0] and not shows_either(sides, spec.languages):
        raise SwappedSides(
            f"{spec.name} has no Language in its header, and its text does not show that the "
            "msgstr is English. If the msgid is, give --src-lang en and the msgstr's language as "
            f"--tgt-lang; {AS_NAMED}"
        )


def _roles(spec: InputSpec, fields: Sequence[str]) -> dict[str, Key]:
    for role, name in spec.role_columns.items():
        if name not in fields:
            raise InputError(
                f"{ROLE_OPTIONS[role]}: {spec.name} has no field {name!r}. "
                f"It has: {', '.join(map(repr, fields[:30])) or 'none'}"
            )
    return {role: (str(name),) for role, name in spec.role_columns.items()}


def _of_memory(spec: InputSpec) -> tuple[InputSpec, SegmentLayout, list[str]]:
    """What a TMX declares in its header and its first units: the languages, and the fields."""
    path, header, tags, size = spec.files[0], None, [], 0
    sources, fields = Counter[str](), dict[str, str]()
    bare = None  # a unit with text, but no <seg>
    for unit in Units(path, "tu|header", spec.encodings[0], peeking=True):
        if unit.name == "header":
            header = None if unit.too_big else unit
            continue
        size += len(unit.data)
        element = etree.Element("tu") if unit.too_big else unit.parse(path)
        tags.append(tuple(tmx.segments_by_language(element)))
        sources[element.get("srclang", tmx.ANY_LANGUAGE)] += 1
        fields |= tmx.fields_of(element)
        bare = bare or (unit if tmx.lacks_seg(element) else None)
        if len(tags) >= SAMPLE_ROWS or size >= SAMPLE_BYTES:
            break
    if not tags:
        raise InputError(f"{spec.name} holds no translation units (<tu>)")
    if bare and not any(tags):
        raise InputError(f"{spec.name}, line {bare.line}: {tmx.NO_SEG}")
    if unit.too_big and not any(tags) and not all(spec.languages):
        limit = f"{MAX_UNIT_BYTES >> 20} MiB"
        raise InputError(f"{spec.name}: its first units are all over the limit of {limit}")
    declared = [header.parse(path).get("srclang", "")] if header else []
    languages = _two_languages(spec, tags, declared + [tag for tag, _ in sources.most_common(2)])
    layout = tmx.TmxLayout(languages=languages, header=header)
    return replace(spec, languages=languages), layout, list(fields)


def _two_languages(
    spec: InputSpec, units: list[tuple[str, ...]], likely_sources: list[str]
) -> tuple[str, str]:
    counts = Counter(tag for unit in units for tag in unit)
    tags = list(counts)
    src, tgt = spec.languages
    if not src and not tgt:
        named = [at[0] for tag in likely_sources if len(at := best_matches(tag, tags)) == 1]
        src = tags[named[0]] if named else tags[0] if len(tags) == 2 else None
    given = src or tgt
    if given and not (src and tgt):
        matches = best_matches(given, tags)
        others = [tag for at, tag in enumerate(tags) if at not in matches]
        if len(others) == 1:
            src, tgt = src or others[0], tgt or others[0]
    if not (src and tgt):
        raise tmx.refusal(spec, "choose two languages with --src-lang and --tgt-lang", counts)
    for unit in set(units):
        sources, targets = best_matches(src, unit), best_matches(tgt, unit)
        if len(sources) > 1 or len(targets) > 1 or (sources == targets != [] and unit[1:]):
            raise tmx.refusal(spec, f"{src} and {tgt} are ambiguous, so give whole tags", counts)
    return src, tgt


def _first_that_fits(spec: InputSpec) -> Segment:
    """The first segment in the given languages, by preference one that names its target's."""
    firsts: dict[Languages, Segment] = {}
    reader: SegmentReader = module_of(spec.format).open_reader(spec, peeking=True)
    with closing(reader.segments()) as segments:
        for segment in segments:
            stated = segment.languages
            if stated not in firsts:
                firsts[stated] = segment
                if not any(stated) or (stated[1] and _fits(spec, stated)):
                    return segment
    if not firsts:
        raise InputError(f"{spec.name} holds no segments")
    for stated, segment in firsts.items():
        if _fits(spec, stated) and not any(tgt for _, tgt in firsts):
            return segment
    wanted = " and ".join(filter(None, spec.languages))
    raise other_pairs(spec, f"no segment is in {wanted}", list(firsts))


def _fits(spec: InputSpec, stated: Languages) -> bool:
    """In PO, a target's language that is not the header's does not make the msgid the target."""
    src, tgt = spec.languages
    is_unfounded = (
        spec.format == "po" and tgt and not (src or stated[0] or same_language(tgt, "en"))
    )
    reverse = is_reversed(spec.languages, stated)
    return reverse is not None and not (reverse and is_unfounded)


def _completed(spec: InputSpec, stated: Languages) -> InputSpec:
    """With the file's languages for those that were not given."""
    in_order = stated[::-1] if is_reversed(spec.languages, stated) else stated
    src, tgt = spec.languages[0] or in_order[0], spec.languages[1] or in_order[1]
    if spec.format == "po" and stated[1] and not (src and tgt):
        src, tgt = src or "en", tgt or "en"
        spec = spec.note(f"each msgid in {spec.name} is taken to be English")
    return replace(spec, languages=(src, tgt))
