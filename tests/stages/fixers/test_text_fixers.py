import gzip
import unicodedata

import ftfy
import pytest
from sacremoses import MosesPunctNormalizer

import corpusclean as cc
from corpusclean.stages.fixers.moses import Detokenize
from corpusclean.stages.fixers.subwords import SubwordMarks


def fixed(stage, text, language=None):
    [(src, _)] = cc.Pipeline([stage], src_lang=language).stream([(text, "x")])
    return src


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Die Größe der Tür", "cp1252"),
        ("Åse bor på landet", "latin-1"),  # holds U+0085, a line break to Python
        ("Il va à la gare", "latin-1"),  # holds a no-break space
        ("It’s the dog’s bone", "cp1252"),
        ("Добрый вечер, друзья", "cp1251"),
        ("Zażółć gęślą jaźń", "cp1250"),
        ("Le café est déjà prêt", "mac-roman"),
        ("今天天气很好", "latin-1"),
    ],
)
def test_mojibake_is_repaired(text, encoding):
    garbled = text.encode().decode(encoding)
    assert ftfy.fix_encoding(garbled) == text
    assert fixed(cc.Mojibake(), garbled) == text


@pytest.mark.parametrize("text", ["“Ein cafÃ©” in 東京", "GrÃƒÂ¶ÃƒÅ¸e", "dÃ\xada \x93sÃ\xad\x94"])
def test_mojibake_in_stretches_and_layers_is_repaired_as_ftfy_does(text):
    assert fixed(cc.Mojibake(), text) == ftfy.fix_encoding(text) != text


def test_endless_layers_of_mojibake_do_not_stall_the_repair():
    """Taking off one at a time would need a quarter of an hour."""
    assert fixed(cc.Mojibake(), "Â" * 50_000 + "£ cafÃ©").endswith("£ café")


@pytest.mark.parametrize(
    "text",
    [
        "IRMÃ E AMANHÃ",
        "«Её сестра»",
        "naïve café",
        "a &amp; “b”",
        "1250 Å²",
        "A IRMÃ—e ela",
        "NÁŠ°",
        "»ĐÃ ĐI«",
    ],
)
def test_sound_text_is_not_taken_for_mojibake(text):
    assert fixed(cc.Mojibake(), text) == text


def test_no_last_letter_is_merged_with_its_quotation_mark():
    words = "IRMÃ AMANHÃ LÃ MAÇÃ OMORÎ VIÐ HÂLÂ CAFÉ PÅ esteenä propagandă Gruß ДОМОВ ГОСТ 0.5×"
    quotes = ["«{}»", "»{}«", "“{}”", "„{}“", "‚{}‘", "‹{}›", "« {} »", "«\xa0{}\xa0»", "«“{}”»"]
    texts = [f"Ela disse {quote.format(word)}." for word in words.split() for quote in quotes]
    stream = cc.Pipeline([cc.Mojibake()]).stream((text, "x") for text in texts)
    assert [src.split() for src, _ in stream] == [text.split() for text in texts]


def test_sound_words_beside_mojibake_are_spared():
    assert fixed(cc.Mojibake(), "«IRMÃ» no cafÃ©") == "«IRMÃ» no café"
    assert fixed(cc.Mojibake(), "Â«AVÃ”Â» TGF-Î² USAÂ®") == "«AVÔ» TGF-β USA®"


@pytest.mark.parametrize(("language", "text"), [("tr", "istanbul ışık"), ("en", "istanbul işik")])
def test_lowercasing_knows_the_dotless_i(language, text):
    assert fixed(cc.Lowercase(), "İSTANBUL IŞIK", language) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Die Brü@@ cken@@ bauer , a@@ @@@ b.org ha@@", "Die Brückenbauer , a@b.org ha"),
        ("the bridge ##build ##ers", "the bridgebuilders"),
        ("▁Die ▁Brü cken bauer , ▁ 5 ▁ <0xE2> <0x82> <0xAC>", "Die Brückenbauer, 5 €"),
        (">>de<< ▁Go ▁on .", ">>de<< Go on."),
        ("Go ▁on ▁now .", "Go on now."),
        ("bridge￭ s ￭, too", "bridges, too"),
        ("@@ -1,2 +1,2 @@ and @@NAME@@ in ## Notes, C## or #1", None),
        ("▁▂▃▅ is a chart", None),
        ("The token ▁the begins with ▁ and is common", None),
    ],
)
def test_subword_marks(text, expected):
    assert fixed(SubwordMarks(), text) == (expected or text)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "It &apos;s a well @-@ known ( old ) &quot; fact &quot; .",
            'It\'s a well-known (old) "fact".',
        ),
        ("en", "I don ’ t , and they do n't", "I don’t, and they don't"),
        ("fr", "L' eau , c ’ est « bon » !", "L'eau, c’est « bon » !"),
        ("de", "Er sagt „ ja “ .", "Er sagt „ja“."),
        ("cs", "Viděl d' - li ho .", "Viděl d' - li ho."),
        ("zh", "我们 今天 ， 去 学校 。", "我们今天，去学校。"),
        (None, "그는 학교에 간다 .", "그는 학교에 간다."),
        ("fr", 'Il dit : " oui " ! Et les enfants\' jeux ?', None),
        ("en", "Use ls . or cd .. (see below), then $ 5 .", None),
        ("zh", "第一章 开始", None),
    ],
)
def test_detokenising(language, text, expected):
    assert fixed(Detokenize(), text, language) == (expected or text)


@pytest.mark.parametrize("language", ["en", "fr", "hi", "ko", "zh"])
def test_news_is_left_as_it_is(shared_data, language):
    with gzip.open(shared_data / "ntrex" / f"ntrex.{language}.gz", "rt", encoding="utf-8") as file:
        pairs = [(line, "x") for line in file]
    pipeline = cc.Pipeline([cc.Mojibake(), SubwordMarks(), Detokenize()], src_lang=language)
    assert list(pipeline.stream(pairs)) == list(cc.Pipeline([]).stream(pairs))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tom &amp; Jerry&#39;s caf&eacute; &#x263A;", "Tom & Jerry's café ☺"),
        ("it &apos;s &#91; a &#124; b &#93; &bar;", "it 's [ a | b ] |"),
        ("&amp;quot;twice&amp;amp;quot; &amp;amp; more", '"twice" & more'),
        ("a & quot ; b & # 39 ; c & amp ; d", "a \" b ' c & d"),
        ("one&#10;line&nbsp;only", "one line only"),
        ("?a=1&copy=2 R&D; &notaname; AT&T", "?a=1&copy=2 R&D; &notaname; AT&T"),
        ("Sil&shy;ben\xadtren&#173;nung \xad gut", "Silbentrennung gut"),
        ("&#xD800; &#9999999;", "\ufffd \ufffd"),
    ],
)
def test_entities(text, expected):
    assert fixed(cc.Entities(), text) == expected


def test_nfc_composes_and_keeps_joiners():
    text = "Việt 한국 می\u200cخواهم ﬁ"
    assert fixed(cc.Nfc(), unicodedata.normalize("NFD", text)) == text


@pytest.mark.parametrize("language", ["en", "de", "cs"])
@pytest.mark.parametrize("text", ["„Ja“ – so ( fast ) …", 'He said "no." Then "yes", 5 %', "''a''"])
def test_punctuation_is_that_of_moses(text, language):
    expected = MosesPunctNormalizer(language).normalize(text)
    assert fixed(cc.Punctuation(), text, language).split() == expected.split()


def test_french_quotes_lose_their_spaces():
    assert fixed(cc.Punctuation(), "Il dit «\xa0oui\xa0» ici", "fra") == 'Il dit "oui" ici'


def test_substitution_applies_to_the_chosen_side():
    stage = cc.Substitute(r"(\p{Lu})\.", r"\1", side="tgt")
    assert list(cc.Pipeline([stage]).stream([("U.N.", "O.N.U.")])) == [("U.N.", "ONU")]


@pytest.mark.parametrize("arguments", [("(",), ("a", r"\2"), ("a", r"\g<name>"), ("", "b")])
def test_a_bad_substitution_is_refused_at_once(arguments):
    with pytest.raises(cc.SettingsError):
        cc.Substitute(*arguments)


def test_fixes_are_counted_and_come_before_the_length_check(tmp_path):
    (tmp_path / "a.en").write_text("&nbsp;\ncafÃ©\nA &amp; B\n", encoding="utf-8")
    (tmp_path / "a.de").write_text("leer\nCafé\nA und B\n", encoding="utf-8")
    pipeline = cc.Pipeline([cc.Mojibake(), cc.Entities(), cc.Length()])
    report = pipeline.run(tmp_path / "a.en", tmp_path / "a.de")
    assert report.rejected == {"empty": 1}
    assert (report.fixed["mojibake"], report.fixed["entities"]) == (1, 1)
