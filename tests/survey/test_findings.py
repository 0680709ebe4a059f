"""Faults that are made in real text are found and cured, and sound text is not blamed."""

import gzip
import random
import re
from contextlib import chdir
from pathlib import Path

import pytest

from corpusclean import Config, survey_corpora
from corpusclean.survey import signs
from tests.helpers import lines, write

SIZE = 250


def ntrex(shared_data, language):
    text = gzip.decompress((shared_data / "ntrex" / f"ntrex.{language}.gz").read_bytes()).decode()
    return text.split("\r\n")[:-1]


def on_both(change):
    return lambda en, es: (list(map(change, en)), list(map(change, es)))


def on_target(change, every=1):
    return lambda en, es: (en, [x if at % every else change(x) for at, x in enumerate(es)])


def tokenized(text):
    return " ".join(re.findall(r"\w+(?:['’.,-]\w+)*|\S", text))


def from_template(en, es):
    names = re.findall(r" ([A-Z][a-z]+)", " ".join(en))
    templates = "Book a cheap hotel in {} today.", "Reserve hoy un hotel barato en {}."
    return [list(map(template.format, names)) for template in templates]


FAULTS = {
    "unequal_lines": ("clean", lambda en, es: (en, es[:100] + es[102:])),
    "out_of_step": ("clean", lambda en, es: (en, [*es[:100], *es[101:], "Fin."])),
    "swapped": ("clean", lambda en, es: (es, en)),
    "not_parallel": ("skip", lambda en, es: (en, random.Random(0).sample(es, SIZE))),
    "noisy": ("clean", lambda en, es: (en, [es[n - 77 * (n % 3 == 0)] for n in range(SIZE)])),
    "copied": ("clean", lambda en, es: (en, [(es, en)[n % 4 == 0][n] for n in range(SIZE)])),
    "truncated": ("skip", on_both(lambda text: text[:60])),
    "tokenized": ("clean", on_both(tokenized)),
    "subwords": ("clean", on_both(lambda text: re.sub(r"(\w{4})(?=\w\w)", r"\1@@ ", text))),
    "lowercased": ("skip", on_both(str.lower)),
    "markup": ("clean", on_both('<p class="a">{}</p>'.format)),
    "mojibake": ("clean", on_target(lambda text: text.encode().decode("latin-1"))),
    "lost_letters": ("clean", on_target(lambda text: re.sub("[^ -~]", "?", text), every=4)),
    "templated": ("skip", from_template),
}


@pytest.fixture(scope="module")
def surveyed(shared_data, tmp_path_factory):
    """A survey of one text with each fault, and the pairs that its recipe keeps of each."""
    en, es, fr = (ntrex(shared_data, language) for language in ("en", "es", "fr"))
    corpora = {name: fault(en[:SIZE], es[:SIZE]) for name, (_, fault) in FAULTS.items()}
    corpora["wrong_language"] = en[:SIZE], fr[:SIZE]
    corpora["sound"] = en[300:600], es[300:600]
    corpora["whole"] = en[700:1000], es[700:1000]
    corpora["overlap"] = en[900:1100], es[900:1100]
    corpora["test_overlap"] = en[1200:1400], es[1200:1400]
    with chdir(tmp_path_factory.mktemp("survey")):
        Path("raw").mkdir()
        for name, sides in corpora.items():
            for language, texts in zip(("en", "es"), sides, strict=True):
                write(f"raw/{name}.{language}", "".join(f"{text}\n" for text in texts))
        write("raw/test.en", f"{en[1210].upper()}\nThank you.\n")
        survey = survey_corpora(
            "raw", src_lang="en", tgt_lang="es", exclude="raw/test.en", output="plan"
        )
        config = Config.load("plan.toml")
        for corpus in config.corpora:  # once cured, the faulty ones are all one text
            corpus.without += ["dedup"] * (corpus.name in FAULTS)
        report = config.run()
        origins = [row.split("\t")[0] for row in lines("plan.clean.origin.tsv")]
        pairs = list(zip(lines("plan.clean.en"), lines("plan.clean.es"), strict=True))
    kept = {name: set() for name in corpora}
    for name, pair in zip(origins[-len(pairs) :], pairs, strict=True):
        kept[name].add(pair)
    return survey.corpora, report, kept


@pytest.mark.parametrize("finding", FAULTS)
@pytest.mark.slow
def test_a_fault_is_found_with_its_share_and_examples(surveyed, finding):
    corpus = surveyed[0][finding]
    assert corpus.verdict == FAULTS[finding][0]
    assert set(corpus.findings) - {"overlap", "noisy"} == {finding} - {"noisy"}
    evidence = corpus.evidence[finding]
    assert 0 < evidence.share <= 1
    assert 1 <= len(evidence.examples) <= 3


@pytest.mark.slow
def test_examples_have_their_lines(surveyed):
    corpora = surveyed[0]
    assert {example.line % 4 for example in corpora["copied"].evidence["copied"].examples} == {1}
    assert [e.line for e in corpora["test_overlap"].evidence["test_overlap"].examples] == [11]
    assert {e.line <= 100 for e in corpora["overlap"].evidence["overlap"].examples} == {True}


@pytest.mark.slow
def test_a_third_language_is_skipped(surveyed):
    corpus = surveyed[0]["wrong_language"]
    assert (corpus.verdict, corpus.findings) == ("skip", ["wrong_language"])


@pytest.mark.parametrize("name", [name for name in FAULTS if FAULTS[name][0] == "clean"])
@pytest.mark.slow
def test_the_recipe_cures_it(surveyed, shared_data, name):
    def letters(pair):
        return tuple(re.sub(r"[\s\"'“”‘’]", "", text) for text in pair)

    original = set(zip(ntrex(shared_data, "en"), ntrex(shared_data, "es"), strict=True))
    kept = surveyed[2][name]
    assert len(kept) > SIZE / 2
    assert len(kept & original) > 0.5 * len(kept)
    assert len(set(map(letters, kept)) & set(map(letters, original))) > 0.93 * len(kept)


@pytest.mark.slow
def test_sound_corpora_come_first_and_kept_shares_hold(surveyed):
    corpora, report, _ = surveyed
    assert (corpora["sound"].verdict, corpora["sound"].findings) == ("use", [])
    assert set(list(corpora)[:4]) == {"sound", "whole", "overlap", "test_overlap"}
    assert corpora["overlap"].evidence["overlap"].share == pytest.approx(0.5, abs=0.01)
    for name in list(corpora)[:4]:
        counts = report.corpora[name]
        assert corpora[name].pairs == counts["read"]
        assert corpora[name].kept == pytest.approx(counts["kept"] / counts["read"], abs=0.01)


def test_a_real_crawl_gets_the_preset(shared_data):
    (corpus,) = survey_corpora(shared_data / "labelled" / "v3" / "en-fr.tsv.gz").corpora.values()
    assert "noisy" in corpus.findings
    assert corpus.cure["preset"] == "web"


def test_no_script_is_blamed_for_its_own_ways(shared_data):
    english = ntrex(shared_data, "en")[::10]
    for path in sorted((shared_data / "ntrex").iterdir()):
        language = path.name.split(".")[1]
        texts = ntrex(shared_data, language)[::10]
        assert not signs.lowercased(texts).any(), language
        assert signs.tokenized(texts, language).mean() < 0.2, language
        assert signs.truncated(texts, english).mean() < 0.1, language


def test_a_side_without_full_stops_is_not_truncated(shared_data):
    english = ntrex(shared_data, "en")[:200]
    for language in "zh", "ja", "ko", "ru":
        texts = [re.sub(r"\W+$", "", text) for text in ntrex(shared_data, language)[:200]]
        assert not signs.truncated(texts, english).any(), language
        assert signs.truncated([text[: len(text) // 2] for text in texts], english).mean() > 0.5


def test_georgian_has_no_capitals_to_lose():
    assert not signs.lowercased(["ეს არის ერთი წინადადება."] * 50).any()
    assert signs.lowercased(["это всего лишь одно предложение."] * 50).all()


@pytest.mark.slow
def test_ntrex_and_pontoon_get_no_finding(shared_data):
    corpora = survey_corpora([shared_data / "ntrex", shared_data / "tmx" / "pontoon"]).corpora
    assert len(corpora) == 24 + 5
    assert {name: corpus.findings for name, corpus in corpora.items() if corpus.findings} == {}
