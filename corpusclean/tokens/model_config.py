"""What a model's config.json says about its tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from corpusclean.tokens.model_file import optional_json_object

CONFIG_NAMES = ("config.json", "ernie_config.json", "bert_config.json")
TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja")
TOOL_TEMPLATE = "additional_chat_templates/tool_use.jinja"
FOLDER_FILES = (
    *CONFIG_NAMES,
    *TOKENIZER_SETTINGS,
    TOOL_TEMPLATE,
    "tokenizer.json",
    "added_tokens.json",
    "source.spm",
    "target.spm",
    "sentencepiece.bpe.model",
    "spiece.model",
    "vocab.json",
    "target_vocab.json",
)
"""The files of a Hugging Face model that bear on tokens and ids."""

_GROWS_POSITIONS = ("m2m_100", "nllb-moe", "seamless_m4t", "seamless_m4t_v2", "fsmt")
_POSITIONS_FOLLOW_PADDING = ("roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "longformer")
# For a configuration that names no architecture, as one that was saved without its model.
_DECODER_FAMILIES = (
    *("bloom", "cohere", "deepseek", "falcon", "gemma", "gpt", "granite", "llama", "mistral"),
    *("mixtral", "olmo", "opt", "phi", "qwen", "smollm", "xglm"),
)
# These tokenizers add a language token and </s> whatever their tokenizer.json says. By how the
# model's type or the tokenizer's class starts: the special tokens of the source and the target.
_WITH_LANGUAGE_TOKEN = {"mbart": (2, 2), "m2m": (2, 2), "nllb": (2, 2), "seamless": (2, 3)}


def special_tokens_in(folder: Path, side: int) -> int | None:
    """How many tokens transformers adds to a side, where the kind of model settles that."""
    for name, key in ("tokenizer_config.json", "tokenizer_class"), ("config.json", "model_type"):
        kind = str(optional_json_object(folder / name).get(key)).lower()
        for start, added in _WITH_LANGUAGE_TOKEN.items():
            if kind.startswith(start):
                return added[side]
    return None


class ModelConfig(NamedTuple):
    """One side's part of a model. None stands for what the file does not say."""

    file_name: str = ""
    vocab_size: int | None = None
    positions: int | None = None
    is_decoder_only: bool | None = None

    @classmethod
    def in_folder(cls, folder: Path, side: int) -> ModelConfig:
        for path in (folder / name for name in CONFIG_NAMES):
            if settings := optional_json_object(path):
                return cls._of(path, settings, side)
        return cls()

    @classmethod
    def _of(cls, path: Path, settings: dict[str, Any], side: int) -> ModelConfig:
        is_decoder_only = _is_decoder_only(settings)
        for part in (("encoder", "decoder")[side], "text_config"):
            if isinstance(settings.get(part), dict):
                settings = settings | settings[part]

        def first_number(*keys: str) -> int | None:
            values = map(settings.get, keys)
            return next((value for value in values if type(value) is int and value > 0), None)

        size_keys = [("src_vocab_size", "tgt_vocab_size")[side], "vocab_size"]
        if side and settings.get("share_encoder_decoder_embeddings") is False:
            size_keys.insert(0, "decoder_vocab_size")
        side_key = ("max_encoder_position_embeddings", "max_decoder_position_embeddings")[side]
        positions = first_number(side_key, "max_position_embeddings")
        kind = settings.get("model_type")
        if kind == "gpt2":  # T5 has this key too, but no table
            positions = first_number("n_positions")
        elif kind in _GROWS_POSITIONS:
            positions = None
        elif kind in _POSITIONS_FOLLOW_PADDING and positions:
            positions -= (first_number("pad_token_id") or 1) + 1
        return cls(path.name, first_number(*size_keys), positions, is_decoder_only)


def _is_decoder_only(settings: dict[str, Any]) -> bool | None:
    if settings.get("is_encoder_decoder") or "encoder" in settings:
        return False
    is_causal = any(end in str(settings.get("architectures")) for end in ("CausalLM", "LMHead"))
    return is_causal or str(settings.get("model_type")).startswith(_DECODER_FAMILIES) or None
