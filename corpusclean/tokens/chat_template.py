"""A tokenizer's chat template, rendered as `apply_chat_template` in transformers renders it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

from corpusclean.errors import InputError
from corpusclean.text.turns import Turn
from corpusclean.tokens.model_config import TOKENIZER_SETTINGS, TOOL_TEMPLATE
from corpusclean.tokens.model_file import ModelFile, optional_json_object

# Some templates state today's date. A fixed one, with long names, keeps every run the same.
_TODAY = datetime(2026, 9, 30, 12, 30, 30)


@dataclass(frozen=True)
class ChatTemplate:
    path: Path
    source: str
    special_tokens: dict[str, str]
    """By the names that a template knows them by, such as `eos_token`."""
    source_for_tools: str | None = None

    @classmethod
    def in_folder(cls, folder: Path) -> ChatTemplate | None:
        path, older_path, template_file = (folder / name for name in TOKENIZER_SETTINGS)
        settings = optional_json_object(path)
        source, for_tools = settings.get("chat_template"), None
        if template_file.is_file():
            path, source = template_file, ModelFile.read(template_file).text()
            if (tool_file := folder / TOOL_TEMPLATE).is_file():
                for_tools = ModelFile.read(tool_file).text()
        elif isinstance(source, list):  # several, by name
            named = {t.get("name"): t.get("template") for t in source if isinstance(t, dict)}
            source, for_tools = named.get("default", source), named.get("tool_use")
        if not source:
            return None
        if not isinstance(source, str):
            raise InputError(f"{path}: chat_template is not text, nor has it one named 'default'")
        special_tokens = _special_tokens(optional_json_object(older_path) | settings)
        return cls(path, source, special_tokens, for_tools)

    def render(self, messages: list[Turn], row: Mapping[str, Any]) -> str:
        """`row` has the example's other columns, of which TRL passes two to the template."""
        try:
            tools = row.get("tools")
            tools = (json.loads(tools) if isinstance(tools, str) else tools) or None
            given = {"tools": tools, "documents": None, "add_generation_prompt": False}
            given |= self.special_tokens | row.get("chat_template_kwargs", {})
            source = (tools and self.source_for_tools) or self.source
            text: str = _compiled(source).render(given, messages=messages)
        except Exception as error:  # a template is a program, and can fail in any way
            has_system = messages[0]["role"] == "system"
            hint = "; if the model takes no system turn, leave out --system-prompt" * has_system
            raise InputError(f"{self.path}: the chat template fails: {error}{hint}") from error
        return text


def _special_tokens(settings: dict[str, Any]) -> dict[str, str]:
    tokens = {
        name: token.get("content") if isinstance(token, dict) else token
        for name, token in settings.items()
        if name.endswith("_token")
    }
    return {name: token for name, token in tokens.items() if isinstance(token, str)}


@lru_cache(maxsize=2)
def _compiled(source: str) -> Any:
    """A template comes with a download, so it runs in a sandbox."""
    from jinja2 import nodes
    from jinja2.ext import Extension, loopcontrols
    from jinja2.parser import Parser
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Generation(Extension):
        """`{% generation %}` marks the assistant's text for the loss, and changes nothing."""

        tags = {"generation"}  # noqa: RUF012

        def parse(self, parser: Parser) -> nodes.Node:
            next(parser.stream)
            return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    environment.globals.update(raise_exception=_refuse, strftime_now=_TODAY.strftime)
    return environment.from_string(source)


def _to_json(value: object, ensure_ascii: bool = False, **layout: Any) -> str:
    """Unlike Jinja's own, this does not escape HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)
