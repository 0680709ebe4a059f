import pytest

import corpusclean as cc

ENGLISH = "The museum stays closed on Mondays, but the garden is open all week."
GERMAN = "Das Museum bleibt montags geschlossen, aber der Garten ist die ganze Woche geöffnet."
FRENCH = "Le musée reste fermé le lundi, mais le jardin est ouvert toute la semaine."


def run(tmp_path, pairs, language):
    for name, lines in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    pipeline = cc.Pipeline([cc.WrongLanguage()], src_lang="en", tgt_lang=language)
    return pipeline.run(tmp_path / "src", tmp_path / "tgt", output=tmp_path / "out")


@pytest.mark.parametrize("language", ["de", "deu", "ger", "de-DE", "deu_Latn"])
def test_another_language_is_rejected_and_named(language):
    found = []
    pipeline = cc.Pipeline([cc.WrongLanguage()], src_lang="en", tgt_lang=language)
    kept = list(pipeline.stream([(ENGLISH, GERMAN), (ENGLISH, FRENCH)], on_reject=found.append))
    assert kept == [(ENGLISH, GERMAN)]
    assert [(r.reason, r.side, r.detail) for r in found] == [
        ("wrong_language", "tgt", {"found": "fr"})
    ]


def test_short_lines_and_names_get_the_benefit_of_the_doubt(tmp_path):
    pairs = [("OK", "OK"), ("Hotel Roma", "Hotel Roma"), ("2019", "2019"), ("Yes.", "Ja.\x9c")]
    assert run(tmp_path, pairs, "de").kept == 4


@pytest.mark.parametrize(
    ("language", "text", "is_kept"),
    [
        ("de", "Wat Phra Kaew", True),
        ("de", "Chùa Một Cột", True),
        ("de", "Basílica de la Sagrada Família", True),
        ("ja", "东大寺大佛殿", True),
        ("ru", "Notre-Dame de Paris", True),
        ("de", "Храм Василия Блаженного", False),
        ("de", "Nous sommes fermés aujourd'hui.", False),
    ],
)
def test_a_short_name_is_of_no_language(tmp_path, language, text, is_kept):
    assert run(tmp_path, [("Borobudur Candi Mendut", text)], language).kept == is_kept


def test_a_wrong_language_does_not_become_familiar_by_being_common(tmp_path):
    report = run(tmp_path, [(ENGLISH, FRENCH)] * 50 + [(ENGLISH, GERMAN)] * 5, "de")
    assert report.rejected == {"wrong_language": 50}


@pytest.mark.parametrize("language", [None, "quc", "hin_Latn"])
def test_a_language_without_a_model_is_skipped_with_a_note(tmp_path, language):
    report = run(tmp_path, [(ENGLISH, FRENCH)], language)
    assert report.kept == 1
    said = report.notes if language else report.warnings  # a missing tag is the user's to mend
    assert any("skipped the tgt side" in remark for remark in said)


def test_a_language_that_only_the_fast_identifier_knows(tmp_path):
    assert run(tmp_path, [(ENGLISH, FRENCH)], "haw").rejected == {"wrong_language": 1}


def test_a_sibling_language_is_not_a_wrong_one(tmp_path):
    croatian = (
        "Muzej je ponedjeljkom zatvoren, ali vrt je otvoren cijeli tjedan za sve posjetitelje."
    )
    assert run(tmp_path, [(ENGLISH, croatian)], "sr").kept == 1
    assert run(tmp_path, [(ENGLISH, croatian)], "pl").kept == 0


def test_a_relative_that_one_identifier_lacks_is_not_a_wrong_language(tmp_path):
    kirundi = [
        "Abana bagiye kw'ishure mu gitondo kare cane.",
        "Umugabo wanje akora mu murima buri munsi.",
        "Turashaka amazi meza n'ibifungurwa ku bantu bose.",
        "Abantu benshi baje kureba umukino ku mugoroba.",
    ]
    assert run(tmp_path, [(ENGLISH, line) for line in [*kirundi, FRENCH]], "rn").kept == 4


@pytest.mark.parametrize("stage", [cc.WrongLanguage, cc.WrongScript])
@pytest.mark.parametrize(
    ("language", "kept"),
    [("zh", "SsTtB"), ("zh-Hans", "SsB"), ("zh_CN", "SsB"), ("zho_Hant", "TtB"), ("zh-TW", "TtB")],
)
def test_a_named_form_of_chinese_excludes_the_other(stage, language, kept):
    lines = {
        "S": "博物馆星期一不开门，但花园整周开放。",
        "s": "谢谢你们",
        "T": "博物館星期一不開門，但花園整週開放。",
        "t": "他笑着說謝謝",
        "B": "我今天很好。",
    }
    pipeline = cc.Pipeline([stage()], src_lang="en", tgt_lang=language)
    found = pipeline.stream((ENGLISH, line) for line in lines.values())
    assert [tgt for _, tgt in found] == [lines[name] for name in kept]
