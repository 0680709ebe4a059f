"""Records whose sides are not under the same keys in every row: chats, and many language pairs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from corpusclean.formats.chunk import Key, Record, value_at
from corpusclean.language.tags import language_of
from corpusclean.ledger import LANGUAGE_FIELDS
from corpusclean.text.json_lines import json_lines
from corpusclean.text.turns import OTHER_TURNS, Turn, packed, turn

TRANSLATION = "translation"
"""Hugging Face's key for an object with a text for each language."""

MESSAGES = "messages"
CHAT_EXTRAS = "chat_extras"
"""The ledger's field for what a chat template renders besides the text, such as `tools`."""

SPEAKERS = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "gpt": "assistant",
    "model": "assistant",
}


class Found(NamedTuple):
    src: Key
    tgt: Key
    fields: dict[str, str]  # for the ledger


@dataclass(frozen=True)
class Chat:
    """The sides are the assistant's last turn and the user's before it."""

    holders: tuple[str, ...] = (MESSAGES,)  # the lists of turns, in the conversation's order
    speaker: str = "role"
    text: str = "content"

    roles = ("system", OTHER_TURNS, CHAT_EXTRAS)
    lack = "no user's turn with an assistant's after it"

    def find(self, record: Record) -> Found | None:
        places = [
            (holder, str(at))
            for holder in self.holders
            if type(turns := record.get(holder)) is list
            for at, item in enumerate(turns)
            if type(item) is dict
        ]
        names = (value_at(record, (*place, self.speaker)) for place in places)
        speakers = [SPEAKERS.get(name) if isinstance(name, str) else None for name in names]
        asked, pair = None, None
        for at, speaker in enumerate(speakers):
            if speaker == "user":
                asked = at
            elif speaker == "assistant" and asked is not None:
                pair = asked, at
        if not pair:
            return None
        src, tgt = (self._text_key(record, places[at]) for at in pair)
        system = speakers[0] == "system" and value_at(record, self._text_key(record, places[0]))
        others = [
            None if at in pair else self._usual_turn(record, places[at], speakers[at])
            for at in range(isinstance(system, str), len(places))
        ]
        system = system if isinstance(system, str) else ""
        extras = self._extras(record, [value_at(record, places[at]) for at in pair])
        return Found(src, tgt, {"system": system, OTHER_TURNS: packed(others), CHAT_EXTRAS: extras})

    def _extras(self, record: Record, turns: Sequence[Turn]) -> str:
        extras = {
            name: record[name] for name in ("tools", "chat_template_kwargs") if record.get(name)
        }
        spent = self.speaker, self.text
        sides = [{k: v for k, v in t.items() if k not in spent and v is not None} for t in turns]
        extras |= {"sides": sides} if any(sides) else {}
        return json_lines([extras])[:-1].decode() if extras else ""

    def _usual_turn(self, record: Record, place: Key, speaker: str | None) -> Turn:
        rest = dict(value_at(record, place))
        role, _ = rest.pop(self.speaker, None), rest.pop(self.text, None)
        return rest | turn(speaker or role, value_at(record, self._text_key(record, place)))

    def _text_key(self, record: Record, place: Key) -> Key:
        """A turn's content may be a list of parts, of which one is text."""
        key = *place, self.text
        if type(parts := value_at(record, key)) is list:
            texts = [at for at, part in enumerate(parts) if value_at(part, ("type",)) == "text"]
            if len(texts) == 1:
                return (*key, str(texts[0]), "text")
        return key


@dataclass(frozen=True)
class Translations:
    """The sides are the two languages in a row's `translation` object."""

    usual: tuple[str | None, str | None] = (None, None)  # the languages that keep their side
    named_by: tuple[Key, ...] = ()  # the columns that name each row's two, if there are such
    wanted: tuple[str, ...] = ()  # the language that the user gave for one side

    holders = (TRANSLATION,)
    roles = LANGUAGE_FIELDS
    lack = f"no two languages under {TRANSLATION}"

    def find(self, record: Record) -> Found | None:
        texts = record.get(TRANSLATION)
        names: list[Any] = [value_at(record, key) for key in self.named_by] or languages_in(texts)
        if len(names) > 2 and all(name in names for name in self.usual):
            names = list(self.usual)
        elif len(names) < 2 < len(texts if isinstance(texts, dict) else ()):  # a side is null
            assert isinstance(texts, dict)
            nulls = sorted(texts, key=lambda name: name not in self.usual)
            names = list(dict.fromkeys([*names, *nulls]))[:2]
        if len(names) != 2 or not all(isinstance(name, str) for name in names):
            return None
        src, tgt = names
        if src == self.usual[1] or tgt == self.usual[0]:
            src, tgt = tgt, src
        return Found((TRANSLATION, src), (TRANSLATION, tgt), {"src_lang": src, "tgt_lang": tgt})


def other_languages(record: Record, wanted: Sequence[str]) -> list[str]:
    """The languages of a row that is a good pair, but lacks one of the wanted."""
    names = languages_in(record.get(TRANSLATION))
    is_other = len(names) > 1 and not set(wanted) <= set(names)
    return names if is_other and sum(bool(language_of(name)) for name in names) > 1 else []


def languages_in(texts: Any) -> list[str]:
    if not isinstance(texts, dict):
        return []
    return [name for name, text in texts.items() if text is not None or len(texts) == 2]


Shape = Chat | Translations
