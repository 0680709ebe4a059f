"""The bounds must hold for any text and any model, or a pair that is too long gets through."""

import random

import numpy as np
import pytest
from sentencepiece import SentencePieceNormalizer

from corpusclean.text.lines import Lines
from corpusclean.tokens.model_file import ModelFile
from corpusclean.tokens.tokenizers.sentencepiece_model import SentencePiece
from tests.tokens.support import WORDS, sentencepiece_proto, sentences

AWKWARD = [*"ﷺﷻ㌀㍿…½™¨´ß▁\u200b\u200d\ufffd\u0301\xad，。жѐ漢가😀xq<", "e\u0301", "\u1100\u1161"]
RULES = {"q": "w w w w w w", "x": "", "ab": "c", "e m": "", "жж": "😀😀😀", "漢": " "}

OPTIONS = [
    {},
    {"normalization_rule_name": "nfkc"},
    {"normalization_rule_name": "nmt_nfkc_cf", "model_type": "bpe"},
    {"normalization_rule_name": "identity", "remove_extra_whitespaces": False},
    {"byte_fallback": True},
    {"model_type": "char", "add_dummy_prefix": False},
    {"model_type": "word", "user_defined_symbols": "▁"},
    {"treat_whitespace_as_suffix": True},
    {"split_by_whitespace": False, "model_type": "bpe", "vocab_size": 200},
    {"user_defined_symbols": "ﷺ,a▁old"},
]


def awkward_lines():
    chance = random.Random(1)

    def word():
        return "".join(chance.choices([*AWKWARD, *WORDS[:9], "m"], k=chance.randint(1, 3)))

    mixed = [" ".join(word() for _ in range(chance.randint(1, 4))) for _ in range(2000)]
    return [*AWKWARD, *(f"{char} {char}" for char in AWKWARD), "e m", *mixed, *sentences(100)]


def assert_sound(model, texts):
    lines = Lines.of_texts(texts)
    fewest, most = model.bounds(lines)
    lengths = model.lengths(lines)
    assert [texts[row] for row in np.flatnonzero((lengths < fewest) | (lengths > most))] == []


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_bounds_hold_for_each_kind_of_model(options):
    assert_sound(SentencePiece(sentencepiece_proto(**options)), awkward_lines())


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_bounds_follow_custom_rules(tmp_path, byte_fallback):
    def code_points(text):
        return " ".join(f"{ord(char):X}" for char in text)

    rules = tmp_path / "rules.tsv"
    rules.write_text("".join(f"{code_points(a)}\t{code_points(b)}\n" for a, b in RULES.items()))
    proto = sentencepiece_proto(normalization_rule_tsv=str(rules), byte_fallback=byte_fallback)
    assert_sound(SentencePiece(proto), [*awkward_lines(), "qqqq", "жжжж"])


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_bounds_hold_for_every_single_character_rule(byte_fallback):
    proto = sentencepiece_proto(**{"byte_fallback": True} if byte_fallback else {})
    rules = SentencePieceNormalizer(model_proto=proto).Decompile()
    chars = [char for char, _ in rules if len(char) == 1 and char > "\x7f" and not char.isspace()]
    assert len(chars) > 4000
    assert_sound(SentencePiece(proto), [char * 3 for char in chars])


@pytest.mark.parametrize(
    "text", ["the old mill", "старая мельница", "旧磨坊，在河边。", "古い水車、"]
)
def test_bounds_are_close_for_ordinary_text(text):
    fewest, most = SentencePiece(sentencepiece_proto()).bounds(Lines.of_texts([text]))
    assert (fewest[0], most[0]) == (len(text.split()), len(text) + 1)


@pytest.mark.parametrize("name", ["wmtende.model", "vocab.zhen.spm", "sp200.model"])
def test_bounds_hold_for_real_models(shared_data, name):
    model = SentencePiece.of(ModelFile.read(shared_data / "vocabs/sentencepiece" / name))
    assert_sound(model, awkward_lines())
