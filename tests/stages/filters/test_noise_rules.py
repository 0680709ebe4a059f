import pytest

import corpusclean as cc


def rejections(stages, pairs, languages=(None, None)):
    found = []
    pipeline = cc.Pipeline(stages, src_lang=languages[0], tgt_lang=languages[1])
    list(pipeline.stream(pairs, on_reject=found.append))
    return found


def reason(stage, src, tgt, languages=(None, None)):
    return next((pair.reason for pair in rejections([stage], [(src, tgt)], languages)), None)


@pytest.mark.parametrize(
    ("stage", "src", "tgt", "expected"),
    [
        (cc.Untranslated(), "Read our terms", "read our TERMS!", "untranslated"),
        (
            cc.Untranslated(),
            "Please read the following conditions carefully before ordering",
            "Please read die following conditions carefully before ordering",
            "untranslated",
        ),
        (cc.Untranslated(), "今天天气很好。", "今天天气很好", "untranslated"),
        (cc.Untranslated(), "It is late.", "It is late. Es ist spät.", "untranslated"),
        (cc.Untranslated(), "We open at nine / 我们九点开门。", "我们九点开门。", "untranslated"),
        (cc.Markup(), r"{\an8}Go!", "Los!", "markup"),
        (cc.Markup(), "Go!", r"{\pos(10,20)\b1}Los!", "markup"),
        (cc.Markup(), r"He said:\NGo home", "Geh heim", "markup"),
        (cc.Markup(), "{y:i}Go!", "Los!", "markup"),
        (cc.Markup(), "00:00:01,000 --> 00:00:04,000", "Los!", "markup"),
        (cc.FewLetters(), "Prices", "12.50 | 13.75 | 19 €", "few_letters"),
        (cc.Markup(), "Click <b>here</b>", "Hier klicken", "markup"),
        (cc.Markup(), "Home", '<a href="/de">Start', "markup"),
        (cc.Markup(), "One<br/>two", "Eins zwei", "markup"),
        (cc.Markup(), "[b]Sale[/b]", "Angebot", "markup"),
        (cc.Numbers(), "Room 12", "Zimmer 21", "number_mismatch"),
        (cc.Numbers(), "100 euros", "1000 Euro", "number_mismatch"),
        (cc.Numbers(), "In 2019", "في ٢٠١٨", "number_mismatch"),
        (cc.Urls(), "See https://example.org/a", "Siehe https://example.org/b", "url_mismatch"),
        (cc.Urls(), "See www.example.org", "Siehe dort", "url_mismatch"),
        (cc.Repetition(), "Buy now, buy now, buy now, buy now", "Jetzt kaufen", "repetition"),
        (cc.Repetition(), "Thanks", "非常感谢非常感谢非常感谢非常感谢", "repetition"),
        (cc.Pattern((r"\p{Cyrillic}",)), "Hello", "Hallo мир", "pattern"),
    ],
)
def test_a_fault_is_rejected_with_its_own_reason(stage, src, tgt, expected):
    assert reason(stage, src, tgt) == expected


@pytest.mark.parametrize(
    ("stage", "src", "tgt"),
    [
        (cc.Untranslated(), "The Hotel Adlon in Berlin", "Das Hotel Adlon in Berlin"),
        (cc.Untranslated(), "Dobar dan svima", "Добар дан свима"),
        (cc.Untranslated(), "The Lord of the Rings", "Der Film The Lord of the Rings"),
        (cc.Untranslated(), "git commit", "Der Befehl git commit"),
        (cc.Markup(), r"Open C:\New or D:\Users\Name", r"Für $n \in \N$ gilt {\bf x} oder {name}"),
        (cc.FewLetters(), "He is in the city", "वह शहर में हैं"),
        (cc.Markup(), "if a<b and c>d", "Mail an <anna@example.org> oder <Datei>"),
        (cc.Numbers(), "It costs 1,000.5", "Es kostet 1.000,5"),
        (cc.Numbers(), "25,000 people", "25 000 personnes"),
        (cc.Numbers(), "On 12/05/2019", "Am 5.12.2019"),
        (cc.Numbers(), "At 9:30 for $5.00", "Um 9.30 Uhr für 5 $"),
        (cc.Numbers(), "In 2019", "२०१९ में"),
        (cc.Numbers(), "100,000 people", "10万人"),
        (cc.Numbers(), "Two of 300", "2 von 300"),
        (cc.Urls(), "See http://www.example.org/.", "请访问www.example.org了解详情"),
        (cc.Urls(), "See www.example.org", "Siehe example.org"),
        (cc.Repetition(), "No, no, no!", "Kapitel 1 .................... 1000000000000"),
        (cc.Pattern(("Hallo",), side="src"), "Hello", "Hallo"),
    ],
)
def test_a_good_pair_is_kept(stage, src, tgt):
    assert reason(stage, src, tgt) is None


def test_equal_neighbouring_lines_are_not_repetition():
    assert not rejections([cc.Repetition(1)], [("Good morning", "Guten Morgen")] * 9)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ru", "Dobroe utro", "wrong_script"),
        ("sr", "Dobro jutro", None),
        ("srp_Cyrl", "Dobro jutro", "wrong_script"),
        ("ja", "コーヒーをください", None),
        ("zho_Hans", "购买 iPhone Pro", None),
        ("de", "2019", None),
        ("qaa", "Доброе утро", None),
    ],
)
def test_wrong_script(language, text, expected):
    assert reason(cc.WrongScript(), "Good morning", text, ("en", language)) == expected


def test_bad_settings_are_refused():
    with pytest.raises(cc.SettingsError, match="regular expression"):
        cc.Pattern(("[",))
    with pytest.raises(cc.SettingsError, match="Abcd"):
        reason(cc.WrongScript(), "a", "b", ("en", "deu_Abcd"))


def test_the_ratio_is_centred_on_the_corpus():
    usual = [("a" * 4 * size, "字" * size) for size in range(10, 40)]
    found = rejections([cc.CorpusRatio()], [*usual, ("a" * 60, "字" * 60)])
    assert [(pair.line, pair.reason) for pair in found] == [(31, "unusual_ratio")]


@pytest.mark.parametrize(
    "unit", ["<", "<a ", "<a b=", ".", "&", "&amp;", "1,", "www.", "Ã", "a-", "a@", "\\N"]
)
def test_a_long_run_does_not_stall_any_stage(unit):
    """The rules find what follows the run. A quadratic pattern would take minutes to get there."""
    src = unit * (100_000 // len(unit)) + " 47 &euro; „Zitat“ www.example.com </p>"
    tgt = "Ein Satz mit 92 Zahlen auf www.example.org"
    found = [reason(stage(), src, tgt) for stage in (cc.Markup, cc.Numbers, cc.Urls)]
    assert found == ["markup", "number_mismatch", "url_mismatch"]
    fixers = [cc.Mojibake(), cc.Entities(), cc.Punctuation(), cc.Score(min_score=0)]
    [(fixed, _)] = cc.Pipeline(fixers, src_lang="de", tgt_lang="de").stream([(src, tgt)])
    assert fixed.endswith('47 € "Zitat" www.example.com </p>')
