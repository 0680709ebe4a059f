"""What a model's config.json says about its tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from corpusclean.tokens.json_file import optional_json_object

CONFIG_NAMES = ("config.json", "ernie_config.json", "bert_config.json")
FOLDER_FILES = (
    *CONFIG_NAMES,
    "tokenizer.json",
    "tokenizer_config.json",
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
_ADDS_LANGUAGE_TOKEN = ("mbart", "m2m_100", "nllb-moe")


class ModelConfig(NamedTuple):
    """One side's part of a model. None stands for what the file does not say."""

    file_name: str = ""
    vocab_size: int | None = None
    positions: int | None = None
    special_tokens: int = 1

    @classmethod
    def in_folder(cls, folder: Path, side: int) -> ModelConfig:
        for path in (folder / name for name in CONFIG_NAMES):
            if settings := optional_json_object(path):
                return cls._of(path, settings, side)
        return cls()

    @classmethod
    def _of(cls, path: Path, settings: dict[str, Any], side: int) -> ModelConfig:
        for part in (("encoder", "decoder")[side], "text_config"):
            if isinstance(settings.get(part), dict):
                settings = settings | settings[part]

        def first_number(*keys: str) -> int | None:
            values = map(settings.get, keys)
            return next((value for value in values if type(value) is int and value > 0), None)

        size_keys = [("src_vocab_size", "tgt_vocab_size")[side], "vocab_size"]
        if side and settings.get("share_encoder_decoder_embeddings") is False:
            size_keys.insert(0, "decoder_vocab_size")
        own_key = ("max_encoder_position_embeddings", "max_decoder_position_embeddings")[side]
        positions = first_number(own_key, "max_position_embeddings")
        kind = settings.get("model_type")
        if kind == "gpt2":  # T5 has this key too, but no table
            positions = first_number("n_positions")
        elif kind in _GROWS_POSITIONS:
            positions = None
        elif kind in _POSITIONS_FOLLOW_PADDING and positions:
            positions -= (first_number("pad_token_id") or 1) + 1
        special_tokens = 2 if kind in _ADDS_LANGUAGE_TOKEN else 1
        return cls(path.name, first_number(*size_keys), positions, special_tokens)
