import pytest

from corpusclean import Model
from tests.tokens.support import reasons, saved, sentencepiece_proto


@pytest.mark.parametrize(
    ("fits", "too_long"),
    [
        ("é" * 512, "é" * 512 + "x"),
        ("[" + "x" * 1021, "[" + "x" * 1022),
        ('"' * 511, '"' * 512),
        ("\x92" * 255, "\x92" * 256),
    ],
    ids=["bare", "quoted", "escaped", "control"],
)
def test_marian_must_be_able_to_load_each_token_that_it_writes(fits, too_long):
    pairs = [(f"a {fits} a", "a"), ("a", f"a {too_long}")]
    assert reasons(pairs, model=Model(trainer="marian")) == [None, "long_word"]
    assert reasons(pairs, model=Model(trainer="fairseq")) == [None, None]


def test_unknown_pieces_are_too_long_only_if_marian_builds_its_own_vocabulary(tmp_path):
    model = saved(tmp_path / "m.spm", sentencepiece_proto())
    pairs = [("漢" * 342, "a"), ("㌀" * 86, "a"), ("Mühle" * 180, "a")]
    found = reasons(pairs, model=Model(tokenizer=model, trainer="marian"))
    assert found == ["long_word", "long_word", None]
    assert reasons(pairs, model=Model(vocab=model, trainer="marian")) == [None] * 3


def test_opennmt_reserves_a_character_in_the_source():
    pairs = [("a\uffe8b", "a"), ("a", "a\uffe8b"), ("a\uffe9", "a")]
    assert reasons(pairs, model=Model(trainer="opennmt")) == ["reserved_char", None, None]
