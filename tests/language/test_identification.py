import pytest

from corpusclean import SettingsError
from corpusclean.language.identification import Language


@pytest.mark.parametrize(
    ("tag", "code", "scripts"),
    [
        ("DE", "de", ("Latn",)),
        ("pt_BR", "pt", ("Latn",)),
        ("es-419", "es", ("Latn",)),
        ("arb_Arab", "ar", ("Arab",)),
        ("iw", "he", ("Hebr",)),
        ("zh-Hant-TW", "zh", ("Hani",)),
        ("sr", "sr", ("Cyrl", "Latn")),
        ("sat_Olck", "sat", ("Olck",)),
        ("fil", "tl", ("Latn",)),
        ("jpn", "ja", ("Hani", "Hira", "Kana")),
        ("grc", "grc", ("Grek",)),
        ("quc", "quc", ()),
    ],
)
def test_codes(tag, code, scripts):
    language = Language.parse(tag)
    assert (language.code, language.scripts) == (code, scripts)


@pytest.mark.parametrize("tag", ["german", "d", "de de", "12"])
def test_what_is_not_a_code_is_refused(tag):
    with pytest.raises(SettingsError, match="language code"):
        Language.parse(tag)
