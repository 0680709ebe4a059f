import unicodedata

from corpusclean.text.unicode_forms import normalized


def test_long_text_is_normalised_as_a_whole():
    text = "Gro\u0308ße \u1112\u1161\u11ab e\u0301\u0323 " * 500
    assert normalized("NFC", text) == unicodedata.normalize("NFC", text) != text


def test_an_endless_run_of_marks_is_sorted_only_in_pieces():
    text = "x" + "\u0301" * 3000 + "\u0316" * 3000
    assert normalized("NFC", text) == text != unicodedata.normalize("NFC", text)
