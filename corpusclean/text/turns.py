"""A pair as a conversation. A chat's other turns travel beside it, as a line of JSON."""

import json
from typing import Any

from corpusclean.text.json_lines import json_lines

Turn = dict[str, Any]

OTHER_TURNS = "other_turns"
"""The ledger's field for all but a chat's sides and its opening system turn."""


def turn(role: str, content: Any) -> Turn:
    return {"role": role, "content": content}


def packed(turns: list[Turn | None]) -> str:
    """Turns with None in the places of the source and the target. Empty if those are all."""
    return json_lines([turns])[:-1].decode() if len(turns) > 2 else ""


def conversation(system: str, src: str, tgt: str, others: str = "") -> list[Turn]:
    """It has no system turn if that is empty. `others` is what `packed` gave."""
    sides = [turn("user", src), turn("assistant", tgt)]
    turns = [other or sides.pop(0) for other in json.loads(others)] if others else sides
    return [turn("system", system), *turns] if system else turns


def with_text_alone(turns: list[Turn]) -> list[Turn]:
    """An image, or the null beside a tool's call, is no text to count."""
    return [one if isinstance(one["content"], str) else one | {"content": ""} for one in turns]


def texts_of_packed(others: str) -> list[str]:
    """A turn's content may also be a list of parts, or null."""
    contents = [turn["content"] for turn in json.loads(others) if turn]
    parts = [part for item in contents for part in (item if isinstance(item, list) else [item])]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    return [text for text in texts if isinstance(text, str)]


def text_of_packed(others: str) -> str:
    return "\n".join(texts_of_packed(others))
