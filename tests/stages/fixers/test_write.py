import pytest
from sentencepiece import SentencePieceProcessor

from corpusclean import Length, Model, SettingsError, Write
from tests.tokens.support import clean, saved, sentencepiece_proto, sentences, word_tokenizer


@pytest.fixture
def pieces(tmp_path):
    return saved(tmp_path / "m.model", sentencepiece_proto())


@pytest.mark.parametrize(("form", "kind"), [("tokens", str), ("ids", int)])
def test_output_is_sentencepieces_own(pieces, form, kind):
    texts = [*sentences(50), "漢字 the ﷺ", "\u200b"]
    kept, [rejection], _ = clean(
        [(t, "a") for t in texts], Write(form), model=Model(tokenizer=pieces)
    )
    encoded = SentencePieceProcessor(model_file=pieces).encode(texts[:-1], out_type=kind)
    assert [src for src, _ in kept] == [" ".join(map(str, line)) for line in encoded]
    assert rejection.reason == "empty"
    assert clean([(texts[-2], "a")], Write(form), model=Model(tokenizer=pieces))[0] == kept[-1:]


def test_text_is_written_as_it_was_unless_asked():
    pairs, model = [('"Mühle"', "it's"), ("Mühle", "mill")], Model(tokenizer="moses")
    assert clean(pairs, Length(), Write(), model=model)[0] == pairs
    kept, _, report = clean(pairs, Write("tokens"), model=model)
    assert (kept, report.changed) == ([('" Mühle "', "it 's"), pairs[1]], 1)


def test_moses_escapes_as_the_vocabulary_does(tmp_path):
    model = Model(tokenizer="moses", vocab=saved(tmp_path / "dict.txt", "&quot; 2\n&apos;s 1\n"))
    assert clean([('"', "it's")], Write("ids"), model=model)[0] == [("4", "3 5")]


def test_a_token_with_a_space_stays_one_token(tmp_path):
    pytest.importorskip("tokenizers")
    tokenizer = word_tokenizer()
    tokenizer.add_tokens(["old mill"])
    path = saved(tmp_path / "tokenizer.json", tokenizer.to_str())
    model = Model(src_tokenizer=path, tgt_tokenizer="chars")
    kept, _, _ = clean([("the old mill", "a b")], Write("tokens"), model=model)
    assert kept == [("the old▁mill", "a ▁ b")]


def test_forms_that_the_model_cannot_give_are_refused(pieces):
    for form, model in [
        ("ids", Model(src_tokenizer=pieces)),
        ("tokens", Model(ids=True, vocab_size=9)),
        ("tokens", Model(vocab=pieces, trainer="marian")),
    ]:
        with pytest.raises(SettingsError, match="--write"):
            clean([], Write(form), model=model)
