"""Whether records are chats, or each in a language pair of its own."""

from collections import Counter
from collections.abc import Sequence

from corpusclean.errors import InputError
from corpusclean.formats.chunk import Key, Record, value_at
from corpusclean.formats.spec import InputSpec, Languages
from corpusclean.formats.tables.shapes import (
    MESSAGES,
    TRANSLATION,
    Chat,
    Shape,
    Translations,
    languages_in,
)
from corpusclean.inputs.look.headings import sides_by_name
from corpusclean.language.tags import best_matches, language_of


def shape_of(
    spec: InputSpec, records: Sequence[Record], names: Sequence[str], roles: dict[str, Key]
) -> tuple[Shape | None, bool]:
    """How to find the sides row by row, and whether these first rows already need that."""
    if spec.options.src_col is not None:
        return None, False
    is_stated = spec.options.format == "chat"
    if (chat := chat_in(records)) and (is_stated or not sides_by_name(names, spec.languages)):
        return chat, True
    if is_stated:
        raise InputError(f"{spec.name} has rows with {Chat.lack} under 'messages'")
    named_by = tuple(roles[role] for role in Translations.roles if role in roles)
    if len(named_by) == 2:
        shape = Translations(named_by=named_by)
        found = [(record, shape.find(record)) for record in records]
        if any(sides and value_at(record, sides.src) for record, sides in found):
            return shape, True
    if not all(spec.languages) and (seen := translations_in(records, spec.languages)):
        return seen[0], len(seen[1]) > 2
    return None, False


def chat_in(records: Sequence[Record]) -> Chat | None:
    """The form that most of these records have: OpenAI's, ShareGPT's or TRL's."""
    for holders in (MESSAGES,), ("conversations",), ("conversation",), ("prompt", "completion"):
        with_turns = [record for record in records if holders[0] in record]
        for chat in (Chat(holders), Chat(holders, "from", "value")):
            if 2 * sum(map(bool, map(chat.find, with_turns))) >= len(records) > 0:
                return chat
    return None


def translations_in(
    records: Sequence[Record], given: Languages
) -> tuple[Translations, set[str]] | None:
    """With all the languages seen, if most of these records have just two.

    One language may be `given`, for the side that it is to have.
    """
    by_record = (languages_in(record.get(TRANSLATION)) for record in records)
    pairs = [names for names in by_record if len(names) == 2]
    counts = Counter(name for pair in pairs for name in pair)
    in_languages = sum(count for name, count in counts.items() if language_of(name))
    if in_languages <= len(records) or in_languages < 1.5 * len(pairs):
        return None
    if tag := given[0] or given[1]:
        names = list(counts)
        if len(found := best_matches(tag, names)) != 1:
            return None
        name = names[found[0]]
        return Translations((name, None) if given[0] else (None, name), wanted=(name,)), set(counts)
    common = {name for name, count in counts.items() if 2 * count > len(pairs)}
    first = max(pairs, key=lambda pair: len(common.intersection(pair)))
    src, tgt = (name if name in common else None for name in first)
    return Translations((src, tgt)), set(counts)
