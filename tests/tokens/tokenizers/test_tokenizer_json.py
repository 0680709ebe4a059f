import pytest

from corpusclean import Length, Model, TokenIds, Write
from tests.tokens.support import byte_tokenizer, clean, reasons, saved, sentences

tokenizers = pytest.importorskip("tokenizers")
models = tokenizers.models

IDS = {"a": 0, "b": 1, "ab": 2}
PAIRS = [("ab a", "b <new>"), ("a€b", "a"), ("a", "b ж")]


def stored(tmp_path, model):
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.add_tokens(["<new>"])
    return Model(tokenizer=saved(tmp_path / "tokenizer.json", tokenizer.to_str()))


def test_characters_that_bpe_drops_count_as_unknown(tmp_path):
    model = stored(tmp_path, models.BPE(IDS, [("a", "b")]))
    kept, rejections, _ = clean(PAIRS, TokenIds(0), model=model)
    assert kept == PAIRS[:1]
    assert [rejection[1:4] for rejection in rejections] == [
        ("unknown_tokens", "src", 0.5),
        ("unknown_tokens", "tgt", 0.5),
    ]
    # With no limit they stay, and have the ids that the trainer gives them.
    kept, _, report = clean(PAIRS, Write("ids"), model=model)
    assert kept == [("2 0", "1 3"), ("2", "0"), ("0", "1")]
    found = report.statistics["vocabulary"]["src"]
    assert (found["tokens"], found["unknown"], found["commonest_unknown"]) == (5, 1, [["€", 1]])


@pytest.mark.parametrize(
    "kind",
    [
        lambda: models.Unigram([(piece, -1.0) for piece in IDS], None),
        lambda: models.WordLevel(IDS, unk_token="<absent>"),
        lambda: models.WordPiece(IDS, unk_token="<absent>"),
        lambda: models.BPE(IDS, [("a", "b")], unk_token="<absent>"),
    ],
    ids=["unigram", "word", "wordpiece", "bpe"],
)
def test_text_that_would_stop_the_tokenizer_costs_only_its_pair(tmp_path, kind):
    found = reasons([*PAIRS, ("€", "a")], Length(), Write("ids"), model=stored(tmp_path, kind()))
    assert found == [None] + ["unknown_tokens"] * 3


def test_unigram_also_stops_at_a_character_that_it_has_only_inside_a_piece(tmp_path):
    model = stored(tmp_path, models.Unigram([("a", -1.0), ("axa", -1.0)], None))
    assert reasons([("axa", "a"), ("a", "a")], model=model) == ["unknown_tokens", None]


def test_bounds_on_bytes_change_no_verdict(tmp_path):
    tokenizer = byte_tokenizer()
    model = Model(tokenizer=saved(tmp_path / "tokenizer.json", tokenizer.to_str()))
    texts = sentences(9000, longest=3) + ["漢" * n for n in range(1, 12)] * 9 + ["the"] * 9
    lengths = [len(tokenizer.encode(text)) for text in texts]
    expected = ["too_long" if length > 20 else None for length in lengths]
    assert "too_long" in expected
    assert reasons([(text, "a") for text in texts], Length(max_len=20), model=model) == expected
