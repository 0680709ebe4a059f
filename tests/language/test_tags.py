import subprocess
import sys

import pytest

from corpusclean.language.tags import (
    best_matches,
    english_name,
    is_well_known,
    language_of,
    same_language,
    standard_tag,
)


@pytest.mark.parametrize(
    "tag", ["de", "DE", "deu", "ger", "bam", "dyu", "aaa", "iw", "pt_BR", "zh-Hans-CN", "mni_Mtei"]
)
def test_every_iso_code_is_a_language(tag):
    assert language_of(tag) == tag


@pytest.mark.parametrize(
    "name",
    [
        "txt",
        "src",
        "tgt",
        "tok",
        "raw",
        "dev",
        "bpe",
        "ref",
        "doc",
        "url",
        "xx",
        "l1",
        "source",
        "target",
        "text",
        "label",
        "note",
        "score",
        "sentence",
        "translation",
        "en_text",
        "src_lang",
        "de-en",
        "Germany",
        "Englishman",
    ],
)
def test_ordinary_words_are_not(name):
    assert language_of(name) is None


def test_names_give_codes():
    names = ["German", "bambara", "Deutsch", "français", "English (UK)", "Cebuano", "\udc80abcde"]
    assert list(map(language_of, names)) == ["de", "bm", "de", "fr", "en-GB", "ceb", None]


def test_rare_languages_are_told_from_well_known_ones():
    assert [tag for tag in ("bam", "oui", "dyu", "no", "tl", "aaa") if is_well_known(tag)] == [
        *("bam", "dyu", "no", "tl")
    ]


@pytest.mark.parametrize(
    ("wanted", "tags", "found"),
    [
        ("eng_Latn", "de-DE en-US", [1]),
        ("zh-Hans", "zh-Hant-TW zh-Hans-CN", [1]),
        ("zho_Hant", "zh-CN zh-TW", [1]),
        ("he-IL", "en iw-IL", [1]),
        ("no", "nn-NO nb-NO", [1]),
        ("en", "en-US en-GB de", [0, 1]),
        ("en", "en-US EN", [1]),
        ("en-US", "en-GB", []),
        ("en-US", "en-GB en", [1]),
        ("arb_Arab", "ar ary", [0]),
        ("de", "English German", [1]),
        ("zh", "en zh-CHS", [1]),
        ("sc", "src tgt", []),
    ],
)
def test_best_matches(wanted, tags, found):
    assert best_matches(wanted, tags.split()) == found


def test_standard_tags_and_english_names():
    tags = ["deu_Latn", "pt_br", "zho_Hant", "sr@latin", "arb_Arab", "my corpus"]
    standard = ["de", "pt-BR", "zh-Hant", "sr-Latn", "arb-Arab", "x-my-corpus"]
    assert list(map(standard_tag, tags)) == standard
    assert list(map(english_name, [*tags, "en_XX"])) == [
        *("German", "Portuguese (Brazil)", "Chinese (Traditional)", "Serbian (Latin)"),
        *("Standard Arabic", "my corpus", "English"),
    ]


def test_same_language():
    assert same_language("deu_Latn", "de-AT")
    assert same_language("cmn", "zh")
    assert not same_language("rn", "rw")


def test_the_usual_extensions_need_no_slow_import():
    code = (
        "import sys; from corpusclean.language.tags import *; "
        "[language_of(name) for name in ('de', 'src', 'txt', 'target', 'deu_Latn', '')]; "
        "same_language('de', 'en'); assert 'langcodes' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_language_has_its_english_name_though_nothing_is_named_in_it():
    names = list(map(english_name, ["ay", "ace_Latn", "arz_Arab", "qq"]))
    assert names == ["Aymara", "Acehnese", "Egyptian Arabic", "qq"]
