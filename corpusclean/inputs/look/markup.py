"""Translators' files, which declare their languages."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from corpusclean.errors import InputError
from corpusclean.formats.catalog import module_of, open_reader
from corpusclean.formats.chunk import Key
from corpusclean.formats.markup import tmx
from corpusclean.formats.markup.segments import (
    Segment,
    SegmentLayout,
    SegmentReader,
    is_reversed,
    other_pairs,
)
from corpusclean.formats.spec import ROLE_OPTIONS, SAMPLE_ROWS, InputSpec, Languages, keys_for
from corpusclean.inputs.look.checks import checked
from corpusclean.inputs.look.stops import AS_NAMED, SwappedSides
from corpusclean.language.sides import shows_either
from corpusclean.language.tags import best_matches, same_language


def resolve(spec: InputSpec) -> InputSpec:
    given, is_unstated_po = spec.languages, False
    layout: SegmentLayout
    if spec.format == "tmx":
        head = tmx.head_of(spec)
        languages = _of_memory(spec, head)
        fields, layout = head.fields, tmx.TmxLayout(languages=languages, header=head.header)
        spec = replace(spec, languages=languages)
    else:
        first = _first_that_fits(spec)
        fields, spec = list(first.fields), _completed(spec, first.languages)
        is_unstated_po = spec.format == "po" and not any(first.languages)
        layout = SegmentLayout(takes_one_pair=all(given))
    if all(spec.languages) and not any(given):
        note = "the source is {!r} and the target {!r}".format(*spec.languages)
        spec = spec.because("languages", "declaration", note, is_note=True)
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


def _of_memory(spec: InputSpec, head: tmx.Head) -> tuple[str, str]:
    counts = Counter(tag for unit in head.tags for tag in unit)
    tags = list(counts)
    src, tgt = spec.languages
    if not src and not tgt:
        named = [at[0] for tag in head.sources if len(at := best_matches(tag, tags)) == 1]
        src = tags[named[0]] if named else tags[0] if len(tags) == 2 else None
    given = src or tgt
    if given and not (src and tgt):
        matches = best_matches(given, tags)
        others = [tag for at, tag in enumerate(tags) if at not in matches]
        if len(others) == 1:
            src, tgt = src or others[0], tgt or others[0]
    if not (src and tgt):
        raise tmx.refusal(spec, "choose two languages with --src-lang and --tgt-lang", counts)
    for unit in set(head.tags):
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
        note = f"each msgid in {spec.name} is taken to be English"
        spec = spec.because("languages", "declaration", note, is_note=True)
    return replace(spec, languages=(src, tgt))
