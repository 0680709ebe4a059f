import gzip
import unicodedata
from itertools import islice

import pytest

from corpusclean import Length, Model, Write
from corpusclean.text.lines import Lines
from corpusclean.tokens.tokenizers.wordpiece import WordPiece
from tests.tokens.support import clean, reasons, saved, words

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PIECES = [*SPECIALS, "river", "mill", "##s", "muhle", ",", "河", "##mill"]


@pytest.fixture
def vocab(tmp_path):
    return saved(tmp_path / "vocab.txt", "\n".join(PIECES))


@pytest.mark.parametrize(
    ("tokenizer", "text", "tokens"),
    [
        ("wordpiece", "Rivers,Mühle", "river ##s , muhle"),
        ("wordpiece-cased", "Rivers,mill", "[UNK] , mill"),
        ("wordpiece", "mill河河 riverbank", "mill 河 河 [UNK]"),
        ("wordpiece", "river\u200bmill [SEP] a[SEP]", "river ##mill [SEP] [UNK] [UNK] [UNK] [UNK]"),
        ("wordpiece", "mill" * 26, "[UNK]"),
    ],
)
def test_splits_as_ernie_does(vocab, tokenizer, text, tokens):
    model = Model(tokenizer=tokenizer, vocab=vocab)
    assert clean([(text, "mill")], Write("tokens"), model=model)[0] == [(tokens, "mill")]


def test_palm_has_one_limit_for_both_sides(vocab):
    pairs = [(words(6), "mill"), (words(3), "mills mills"), (words(4), "mills mills")]
    kept, [rejection], _ = clean(
        pairs, Length(max_len=10), model=Model(vocab=vocab, trainer="palm")
    )
    assert kept == pairs[:2]
    assert rejection[1:5] == ("too_long", "both", 8, 7)


def test_palm_takes_its_table_sizes_from_the_config(vocab, tmp_path):
    saved(tmp_path / "ernie_config.json", '{"vocab_size": 10, "max_position_embeddings": 8}')
    pairs = [(words(4), "mill"), (words(5), "mill"), ("河", "mill"), ("\u200b", "mill")]
    found = reasons(pairs, model=Model(vocab=vocab, trainer="palm"))
    assert found == [None, "too_long", "id_out_of_range", "empty"]


def test_the_upper_bound_holds_for_characters_that_decompose():
    # The higher planes have nothing that decomposes or has a case.
    chars = map(chr, [*range(0xD800), *range(0xE000, 0x30000)])
    forms = {char: unicodedata.normalize("NFD", char.lower()) for char in chars}
    growing = [char for char, form in forms.items() if len(form) > 1]
    parts = {part for char in growing for part in forms[char]}
    known = ["[UNK]", *parts, *(f"##{part}" for part in parts)]
    tokenizer = WordPiece(dict.fromkeys(known, 0), lowercases=True)
    lines = Lines.of_texts(growing)
    assert tokenizer.lengths(lines).max() == 3
    assert (tokenizer.lengths(lines) <= tokenizer.bounds(lines)[1]).all()


def test_agrees_with_the_tokenizers_library_on_real_text(shared_data):
    tokenizers = pytest.importorskip("tokenizers")
    path = shared_data / "vocabs/bert/vocab.txt"
    theirs = tokenizers.BertWordPieceTokenizer(str(path))
    with gzip.open(shared_data / "mix/mix.de.gz", "rt", encoding="utf-8", newline="\n") as file:
        texts = [" ".join(line.split()) for line in islice(file, 0, None, 100)]
    ours = WordPiece(theirs.get_vocab(), lowercases=True).tokens(Lines.of_texts(texts))
    assert ours == [theirs.encode(text, add_special_tokens=False).tokens for text in texts]
