"""A prompt or a language tag around the source, and a system turn before it."""

import re
from dataclasses import dataclass
from typing import ClassVar

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError, unknown_name
from corpusclean.language.tags import MODEL_TAG, english_name
from corpusclean.parameters import param
from corpusclean.stage import Context, Form, Need
from corpusclean.text.lines import first_byte, join_columns, repeated

_SOURCE = "{src}"
_LANGUAGES = ("{src_lang}", "{tgt_lang}", "{src_code}", "{tgt_code}")
_ANY_LANGUAGE = r"[\w -]{2,30}?"
# Only a name in braces is a placeholder, so JSON needs no escapes.
_SPECIAL = re.compile(r"(\{\{ *[^\W\d][\w-]* *\}\}|\{ *[^\W\d][\w-]* *\}|\\\\n|\\n|\r?\n)")
# Such as >>de<<, <BT>, <2de>, [BT], __de__ and deu_Latn. A plain word would be cut out of others.
_TAG = re.compile(
    r">>[^\s<>]+<<|<[^\s<>]+>|\[[^\s\[\]]+\]|__\w[\w-]*__|\b[a-z]{2,3}_[A-Z][A-Za-z]{1,3}\b"
)
# In a formed line CR stands for a line break.
_ESCAPES = {"\n": "\r", "\r\n": "\r", r"\n": "\r", r"\\n": r"\n"}
# Controls, and what else ends a line for some reader or cannot be written as UTF-8.
_REFUSED = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]")


@dataclass
class Prompt(Form):
    """Wraps the source in a prompt. Length limits count it, and the noise filters do not see it."""

    template: str = param(
        _SOURCE,
        "Write the source inside this text, which may use {src}, {src_lang} and {tgt_lang} "
        "(English names), {src_code} and {tgt_code}. Without {src} it goes before the source.",
        flag="--prompt",
    )
    system: str | None = param(
        None,
        "The system turn of each chat example. It may name the languages as --prompt does.",
        flag="--system-prompt",
    )

    by_language: ClassVar = True
    is_prompt: ClassVar = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._template = _Template(self.template, "template (--prompt)", (_SOURCE, *_LANGUAGES))
        self._system = _Template(self.system or "", "system (--system-prompt)", _LANGUAGES)

    def needs(self) -> dict[Need, str]:
        needs: dict[Need, str] = {"system turn": "--system-prompt"} if self.system else {}
        if self._template.has_line_breaks:
            needs["line breaks"] = "--prompt"
        return needs

    def prepare(self, context: Context) -> None:
        self._around_source = self._template.filled(context.languages)
        if len(self._around_source) == 1:
            (tag,) = self._around_source
            self._around_source = [tag + b" " if tag[-1:].strip() else tag, b""]
        opening = self._around_source[0].decode()
        self._opening_tags = opening if re.fullmatch(f"({MODEL_TAG} )+", opening) else ""
        (self._system_turn,) = self._system.filled(context.languages)

    @property
    def names_target(self) -> bool:
        return "{tgt_" in self.template + (self.system or "")

    def opening(self) -> str | None:
        """A pattern for what it puts before the source in any language, if that has fixed text."""
        return self._template.opening()

    def tags(self) -> list[str]:
        return _TAG.findall(b" ".join(self._around_source).decode())

    def shape(self, batch: Batch) -> Batch:
        if self._system_turn:
            # Other rows of the ledger may be of other languages, and have turns of their own.
            ledger = batch.ledger
            turns = ledger.fields.get("system") or repeated(b"", len(ledger))
            new = repeated(self._system_turn, len(batch)).toblock()
            ledger.fields["system"] = turns.replace(batch.rows, new)
        if not len(batch) or self._around_source == [b"", b""]:
            return batch
        src = batch.src
        if tags := self._opening_tags:  # which some lines may have already
            may_have = src.measure(first_byte) == tags.encode()[0]
            src = src.rewrite(lambda text: text.removeprefix(tags), may_have)
        columns = [column for text in self._around_source for column in (src, text)]
        return batch.with_text(join_columns(*columns[1:]), batch.tgt)


class _Template:
    """Text with placeholders. It is read once, so nothing that fills one is taken for another."""

    def __init__(self, text: str, label: str, placeholders: tuple[str, ...]) -> None:
        self._label, self._placeholders = label, placeholders
        self._parts: list[tuple[str, str | None]] = []  # some text, and the placeholder after it
        parts = _SPECIAL.split(text)
        for plain, special in zip(parts[::2], [*parts[1::2], ""], strict=True):
            if found := _REFUSED.search(plain):
                raise SettingsError(
                    f"{label} has U+{ord(found[0]):04X}, a control character or not text at all; "
                    r"for a line break write \n"
                )
            if special in placeholders:
                self._parts.append((plain, special))
            else:
                self._parts.append((plain + self._as_text(special), None))

    def _as_text(self, special: str) -> str:
        if not special.startswith("{"):
            return _ESCAPES.get(special, "")
        name = f"{{{special.strip('{ }')}}}"
        if name in self._placeholders:
            raise SettingsError(f"{self._label} has {special}; write {name}")
        if special.startswith("{{"):
            return special[1:-1]
        if name == _SOURCE:
            raise SettingsError(f"{self._label} cannot hold {_SOURCE}; that belongs in --prompt")
        error = unknown_name("placeholder", name, self._placeholders)
        raise SettingsError(f"{self._label}: {error} (for that text itself write {{{special}}})")

    @property
    def has_line_breaks(self) -> bool:
        return any("\r" in text for text, _ in self._parts)

    def opening(self) -> str | None:
        pattern = ""
        for text, placeholder in self._parts:
            pattern += re.escape(text)
            if placeholder == _SOURCE:
                break
            pattern += _ANY_LANGUAGE * bool(placeholder)
        # A letter or a quotation mark alone may open sentences too.
        fixed = re.sub(r"[\\\s]", "", pattern.replace(_ANY_LANGUAGE, ""))
        return pattern if len(fixed) > 2 else None

    def filled(self, languages: tuple[str | None, str | None]) -> list[bytes]:
        """The text with its languages named, cut at each place for the source."""
        pieces = [""]
        for text, placeholder in self._parts:
            pieces[-1] += text
            if placeholder == _SOURCE:
                pieces.append("")
            elif placeholder:
                pieces[-1] += self._language(placeholder, languages)
        return [piece.encode() for piece in pieces]

    def _language(self, placeholder: str, languages: tuple[str | None, str | None]) -> str:
        side, _, spelling = placeholder.strip("{}").partition("_")
        code = languages[side == "tgt"]
        if not code:
            raise SettingsError(
                f"{self._label} has {placeholder}, which needs --{side}-lang, "
                f"or --{side}-lang-col for rows that name their own"
            )
        if spelling == "code":
            return code
        if (name := english_name(code)) != code:
            return name
        raise SettingsError(
            f"{self._label} has {placeholder}, but {code!r} is no known language; "
            f"give its code as --{side}-lang, or write its name in the text"
        )
