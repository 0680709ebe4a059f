import pytest

from corpusclean import Model, SettingsError, TokenIds
from tests.tokens.support import clean, reasons, saved, sentencepiece_proto


@pytest.fixture
def vocab(tmp_path):
    return saved(tmp_path / "v.yml", "</s>: 0\n<unk>: 1\nthe: 2\nold: 3\nmill: 4\n")


def test_rejection_names_the_token_and_its_id(vocab):
    pairs = [("the old", "zebra"), ("the", "old mill"), ("zebra", "mill")]
    model = Model(vocab=vocab, vocab_size=4)
    kept, rejections, _ = clean(pairs, TokenIds((0, 1)), model=model)
    assert kept == pairs[:1]
    for rejection in rejections:
        assert rejection[1:5] == ("id_out_of_range", "tgt", 4, 4)
        assert rejection.detail == {"token": "mill", "id": 4}


def test_ids_that_marian_cuts_off_are_unknown_instead(vocab):
    model = Model(vocab=vocab, vocab_size=4, trainer="marian")
    pairs = [("old mill", "the"), ("old mill zebra", "the")]
    assert reasons(pairs, model=model) == [None, None]
    kept, [rejection], _ = clean(pairs, TokenIds(max_unk_rate=0.5), model=model)
    assert kept == pairs[:1]
    assert rejection[1:5] == ("unknown_tokens", "src", 0.666667, 0.5)


def test_text_that_is_ids():
    pairs = [("0 9", "19"), ("1 10", "1"), ("1", "2 -1"), ("1 x", "1"), ("9" * 30, "1")]
    kept, rejections, _ = clean(pairs, model=Model(ids=True, vocab_size=(10, 20)))
    assert kept == pairs[:1]
    assert [(rejection.value, rejection.detail["token"]) for rejection in rejections] == [
        (10, "10"),
        (-1, "-1"),
        (None, "x"),
        (None, "9" * 30),
    ]


def test_pieces_take_their_ids_from_a_separate_vocabulary(tmp_path):
    tokenizer = saved(tmp_path / "m.model", sentencepiece_proto())
    vocab = saved(tmp_path / "dict.txt", "▁the 9\n▁ 5\n漢 2\n")
    pairs = [("the 漢", "the"), ("the 字", "the"), ("the a", "the")]
    found = reasons(pairs, TokenIds(0), model=Model(tokenizer=tokenizer, vocab=vocab))
    assert found == [None, "unknown_tokens", "unknown_tokens"]


def test_a_side_without_a_vocabulary_is_left_alone(vocab):
    kept, _, report = clean([("the", "zebra")], TokenIds(0), model=Model(src_vocab=vocab))
    assert (len(kept), list(report.statistics["vocabulary"])) == (1, ["src"])


def test_unknown_rate_needs_a_vocabulary():
    with pytest.raises(SettingsError, match="needs a --vocab"):
        clean([], TokenIds(0.1), model=Model())
