"""A tokenizer.json, run by the `tokenizers` library as transformers runs it."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from corpusclean.errors import SettingsError, import_extra
from corpusclean.text.lines import Ints, Lines
from corpusclean.tokens.model_file import IdMap, ModelFile, json_object, optional_json_object
from corpusclean.tokens.tokenizers.base import IfUnknown, Subwords

_STAND_IN = "\0unknown\0"
_ONLY_CUT = ("Digits", "Punctuation", "Split")  # pre-tokenizers that add nothing to the text


class TokenizerJson(Subwords):
    def __init__(self, definition: bytes) -> None:
        self.definition, tokenizer = definition, _loaded(definition)
        settings = json.loads(definition)
        model, steps = settings["model"], _pre_tokenizers(settings)
        ids = tokenizer.get_vocab(with_added_tokens=True)
        unknown = model.get("unk_id", ids.get(model.get("unk_token")))
        self.vocabulary = IdMap(ids, unknown, max(ids.values()) + 1, "tokenizer.json")
        self.special_tokens = tokenizer.num_special_tokens_to_add(False)
        self.if_unknown = _if_unknown(model, steps)
        # Whether each token is one or more of the text's own bytes, as in GPT-2 and Llama 3.
        self._cuts_bytes = not settings.get("normalizer") and _only_cuts_bytes(steps)

    @staticmethod
    def of(file: ModelFile) -> TokenizerJson:
        """The same object for the same definition, which tells that both sides have one."""
        version = import_extra("tokenizers", "hf").__version__
        if not version.startswith("0."):
            raise SettingsError(
                f"tokenizers {version} is installed, but counting as transformers does needs an "
                "earlier one: run pip install 'tokenizers<1'"
            )
        settings = optional_json_object(file.path.with_name("tokenizer_config.json"))
        is_gpt2 = str(settings.get("tokenizer_class")).startswith("GPT2Tokenizer")
        try:
            return _shared(_as_gpt2(file.data) if is_gpt2 else file.data)
        except Exception as error:  # the library raises nothing narrower
            json_object(file)  # names the line, if the fault is in the JSON
            raise file.error(f"this is not a tokenizer.json: {error}") from error

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [self._encoded(text).ids for text in texts]

    def split(self, texts: list[str]) -> list[list[str]]:
        return [self._encoded(text).tokens for text in texts]

    def spellings(self, lines: Lines) -> list[list[str]]:
        return lines.computed(self._spellings)

    def unspelled(self, lines: Lines) -> list[list[str]]:
        return lines.computed(self._unspelled) if self.if_unknown else super().unspelled(lines)

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        # A normaliser may be any regular expression, so most of these tokenizers offer no bounds.
        if not self._cuts_bytes:
            return super().bounds(lines)
        return np.minimum(lines.sizes, 0 if self.if_unknown else 1), lines.sizes

    def _encoded(self, text: str) -> Any:
        # Line by line, as a batch would start a pool of threads in each worker.
        try:
            return _loaded(self.definition).encode(text, add_special_tokens=False)
        except Exception:
            if self.if_unknown != "stops":
                raise
        # The pair will be rejected for its unknown text. Till then, its other tokens do.
        tokens = _with_stand_in(self.definition).encode(text, add_special_tokens=False).tokens
        known = [token for token in tokens if token in self.vocabulary.ids] or [self.pieces[0]]
        return _Partial(known, [self.vocabulary.ids[token] for token in known])

    def _spellings(self, texts: list[str]) -> list[list[str]]:
        return [
            encoded.tokens
            if isinstance(encoded := self._encoded(text), _Partial)
            else [text[start:stop] for start, stop in encoded.offsets]
            for text in texts
        ]

    def _unspelled(self, texts: list[str]) -> list[list[str]]:
        if self.if_unknown == "drops":
            return list(map(self._unknown_in, texts))
        # The library also stops at some text that it would have found another way to spell.
        stopped = (isinstance(self._encoded(text), _Partial) for text in texts)
        return [
            self._unknown_in(text) or [text] if stops else []
            for text, stops in zip(texts, stopped, strict=True)
        ]

    def _unknown_in(self, text: str) -> list[str]:
        tokenizer = _with_stand_in(self.definition)
        encoded = tokenizer.encode(text, add_special_tokens=False)
        unknown = tokenizer.token_to_id(_STAND_IN)
        spans = zip(encoded.ids, encoded.offsets, strict=True)
        return [text[start:stop] for id_, (start, stop) in spans if id_ == unknown]


_shared = lru_cache(maxsize=4)(TokenizerJson)


class _Partial(NamedTuple):
    tokens: list[str]
    ids: list[int]


def _as_gpt2(definition: bytes) -> bytes:
    """In this class transformers 5 does not set digits apart, though SmolLM2's file says to."""
    settings = json.loads(definition)
    steps = _pre_tokenizers(settings)
    if [step.get("type") for step in steps] != ["Digits", "ByteLevel"]:
        return definition
    return json.dumps(settings | {"pre_tokenizer": steps[1]}).encode()


def _pre_tokenizers(settings: dict[str, Any]) -> list[dict[str, Any]]:
    outer = settings.get("pre_tokenizer") or {}
    return list(outer.get("pretokenizers", [outer]))


def _only_cuts_bytes(steps: list[dict[str, Any]]) -> bool:
    others = [s for s in steps if s.get("type") not in _ONLY_CUT or s.get("behavior") == "Removed"]
    return [(s.get("type"), s.get("add_prefix_space")) for s in others] == [("ByteLevel", False)]


def _if_unknown(model: dict[str, Any], steps: list[dict[str, Any]]) -> IfUnknown:
    vocab = model["vocab"]
    if isinstance(vocab, list):  # Unigram
        return "stops" if model.get("unk_id") is None else None
    if model.get("unk_token") in vocab:
        return None
    if "merges" not in model:
        return "stops"
    alphabet: list[str] = []
    if model.get("byte_fallback"):
        alphabet = [f"<0x{byte:02X}>" for byte in range(256)]
    elif any(step.get("type") == "ByteLevel" for step in steps) and not (
        model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
    ):
        alphabet = import_extra("tokenizers", "hf").pre_tokenizers.ByteLevel.alphabet()
    if alphabet and all(token in vocab for token in alphabet):
        return None  # it can spell any text
    return "drops" if model.get("unk_token") is None else "stops"


@lru_cache(maxsize=4)
def _loaded(definition: bytes) -> Any:
    tokenizer = import_extra("tokenizers", "hf").Tokenizer.from_str(definition.decode())
    # These are left over from the last call before saving, and would falsify every length.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if getattr(tokenizer.model, "dropout", None):
        tokenizer.model.dropout = None
    return tokenizer


@lru_cache(maxsize=2)
def _with_stand_in(definition: bytes) -> Any:
    """The tokenizer, given the unknown token that it lacks, to show where that is needed."""
    settings = json.loads(definition)
    model = settings["model"]
    if isinstance(model["vocab"], list):
        model["unk_id"] = len(model["vocab"])
        model["vocab"].append([_STAND_IN, 0.0])
    else:
        model["unk_token"], model["fuse_unk"] = _STAND_IN, False
        model["vocab"][_STAND_IN] = 1 << 30  # clear of the ids that added tokens are given
    return _loaded(json.dumps(settings).encode())
