import pytest
from sentencepiece import SentencePieceProcessor

from corpusclean import Length, Model, SettingsError
from tests.tokens.support import clean, reasons, saved, sentencepiece_proto, sentences, words


@pytest.fixture
def pieces(tmp_path):
    return Model(tokenizer=saved(tmp_path / "m.model", sentencepiece_proto()))


def test_bounds_are_inclusive_and_by_side():
    pairs = [(words(a), words(b)) for a, b in [(1, 1), (2, 1), (3, 5), (4, 5), (4, 6)]]
    kept, rejections, _ = clean(pairs, Length(min_len=(2, 1), max_len=(3, 5)), model=Model())
    assert kept == pairs[1:3]
    assert [rejection[1:5] for rejection in rejections] == [
        ("too_short", "src", 1, 2),
        ("too_long", "src", 4, 3),
        ("too_long", "both", 4, 3),
    ]


@pytest.mark.parametrize(
    ("trainer", "max_len", "src", "tgt"),
    [
        ("fairseq-lua", 1024, 1021, 1021),
        ("fairseq-lua", 2000, 1021, 1021),
        ("fairseq", 1024, 1023, 1023),
        ("fairseq-fconv", 1024, 1021, 1021),
        ("marian", 50, 49, 49),
        ("opennmt", 192, 192, 190),
        ("opennmt", 9000, 5000, 4999),
        ("sockeye", 95, 95, 95),
        ("hf", 512, 511, 511),
    ],
)
def test_max_len_is_the_trainers_own_number(trainer, max_len, src, tgt):
    pairs = [(words(src), words(tgt)), (words(src + 1), "a"), ("a", words(tgt + 1))]
    kept, rejections, report = clean(pairs, Length(max_len=max_len), model=Model(trainer=trainer))
    assert kept == pairs[:1]
    assert [rejection.limit for rejection in rejections] == [src, tgt]
    assert [note.startswith(f"the effective limit is {src} ") for note in report.notes] == [True]


@pytest.mark.parametrize(("min_len", "max_len"), [(5, 4), (2, 4), (0, 3)])
def test_limits_that_nothing_can_meet_are_refused(min_len, max_len):
    with pytest.raises(SettingsError):
        clean([], Length(min_len=min_len, max_len=max_len), model=Model(trainer="fairseq-fconv"))


def test_each_side_has_its_own_unit():
    model = Model(src_tokenizer="chars", tgt_tokenizer="moses")
    pairs = [("河边磨坊", "It's old."), ("河边的磨坊", "old"), ("河", "It's old, too")]
    kept, rejections, _ = clean(pairs, Length(max_len=4), model=model)
    assert kept == pairs[:1]
    assert [rejection[2:4] for rejection in rejections] == [("src", 5), ("tgt", 5)]


def test_decisions_past_the_sample_are_those_of_encoding_every_line(pieces):
    odd = ["\u200b", "\u200b \u200b a", "▁", "ﷺ", "ﷺﷺ ﷺ", "漢" * 99, "a"]
    texts = sentences(9000, longest=5) + [text for text in odd for _ in range(20)] + sentences(500)
    lengths = map(len, SentencePieceProcessor(model_file=pieces.tokenizer).encode(texts))
    expected = [
        "empty" if n == 0 else "too_short" if n < 2 else "too_long" if n > 20 else None
        for n in lengths
    ]
    assert set(expected) == {None, "empty", "too_short", "too_long"}
    assert (
        reasons([("a a", text) for text in texts], Length(min_len=2, max_len=20), model=pieces)
        == expected
    )


def test_kept_pairs_near_the_limit_are_counted_exactly(pieces):
    pairs = [("the", "the")] * 9000 + [(words(n, "the"), "the") for n in range(16, 23)]
    for model in (Model(), pieces):
        _, _, report = clean(pairs, Length(max_len=20), model=model)
        assert report.notes[0].startswith("3 kept pairs are within 3 tokens")
    assert clean(pairs, Length(max_len=25), model=Model())[2].notes == []


def test_cost_of_a_lower_limit_is_in_the_trainers_terms():
    pairs = [(words(n), "a") for n in (10, 49, 50, 51)]
    for trainer, cost in [(None, 1), ("marian", 2)]:
        lengths = clean(pairs, Length(), model=Model(trainer=trainer))[2].statistics["lengths"]
        assert lengths["cost_of_lower_limit"]["50"] == cost
        assert (lengths["src"]["percentiles"]["50"], lengths["sampled"]) == (49, False)


def test_a_lower_bound_never_makes_a_pair_too_short(pieces):
    texts = sentences(12_000, longest=5)
    lengths = map(len, SentencePieceProcessor(model_file=pieces.tokenizer).encode(texts))
    expected = ["too_short" if length < 4 else None for length in lengths]
    assert len(set(expected)) == 2
    assert reasons([(text, text) for text in texts], Length(min_len=4), model=pieces) == expected
