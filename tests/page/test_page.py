"""What the page shows with scripts off."""

import os
import random
from itertools import chain
from pathlib import Path

import pytest
from lxml import html

from corpusclean import Filter, Output, Pipeline, Verdict
from corpusclean.page.render import render_survey
from tests.helpers import SAMPLE, noisy_pairs, numbered_pairs, read_report, write, write_pairs
from tests.page.pages import RECIPE, data_of, page_of, survey_report, texts

pytestmark = pytest.mark.usefixtures("folder")

MARKUP = "</script><script>document.title='run'</script><!-- data --><img src=x> {{ 1 + 1 }} &amp;"
PAIRS = [(MARKUP, ""), ("مرحبا\u202e بالعالم", ""), ("你好\u200b世界", ""), ("gut", "good")]
FILLER = " ".join(f"w{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(200))


def test_page_shows_counts_charts_and_examples():
    page = page_of(*SAMPLE, "--max-len", 80, "--min-score", 0)
    assert texts(page, "//div[@class='tiles']//b") == ["32", "26", "6", "2"]
    assert len(page.xpath("//table[@id='reasons']//a")) == len(page.find_class("reason")) == 6
    assert "too_long A side has too many tokens. --max-len" in texts(page, "//td")
    assert len(page.xpath("//svg")) == 5
    labels = set(texts(page, "//text[@class='limit']"))
    assert {"--max-len 80", "--max-ratio 9", "--min-score 0"} <= labels
    (too_long,) = texts(page, "//details[contains(summary, 'too_long')]")
    assert "measured 1,050 limit 80" in too_long
    assert "Every rejection is in out.rejected.jsonl" in page.text_content()


def test_page_shows_vocabulary_coverage():
    Path("dict.txt").write_text("gut 5\n")
    page = page_of(*write_pairs(PAIRS), "--vocab", "dict.txt", "--trainer", "fairseq")
    assert "good" in page.get_element_by_id("vocabulary").text_content()


def test_corpus_text_stays_text_and_nothing_is_fetched():
    page = page_of(*write_pairs(PAIRS))
    shown = texts(page, "//details[@id='reason-1']//div[@data-label='Source']")
    assert shown == [MARKUP, "مرحبا202E بالعالم", "你好200B世界"]
    assert [[MARKUP], [""]] in [pair["text"] for pair in data_of(page)["pairs"]]
    assert len(page.xpath("//script")) == 2
    assert not page.xpath("//link | //*[@src] | //*[@href and not(starts-with(@href, '#'))]")


@pytest.mark.parametrize("options", [[], ["--check"], ["--preset", "web"]])
def test_the_page_of_an_empty_input_says_so(options):
    page = page_of(*write_pairs([]), *options)
    assert texts(page, "//h1 | //h2")[0] == "The input was empty"
    assert "%" not in "".join(texts(page, "//header | //main"))


def test_one_sided_text_has_no_target():
    page = page_of("--mono", write("a.de", "eins zwei drei\nvier\n"), "--max-len", 2)
    assert page.xpath("//@data-label") == ["Text"]
    assert texts(page, "//figcaption/b") == ["Source length"]


def test_a_check_says_what_a_run_would_do():
    page = page_of(*SAMPLE, "--check")
    assert texts(page, "//h1") == ["A run would keep 81.25% of the corpus"]
    assert "Why pairs would be rejected" in texts(page, "//h2")
    assert "give --rejected FILE" in page.text_content()


def test_direction_follows_the_language_of_the_side():
    rows = "sl\ttl\tsrc\ttgt\nen\tar\ta b c\t<b>iPhone</b> جديد\nhe\tde\tא ב ג\tשלום ist Frieden\n"
    columns = "--src-lang-col", "sl", "--tgt-lang-col", "tl", "--src-col", "src", "--tgt-col", "tgt"
    page = page_of(write("a.tsv", rows), *columns, "--max-len", 1)
    assert page.xpath("//p/@dir") == ["ltr", "rtl", "rtl", "ltr"]
    assert texts(page, "//table[@id='language-pairs']//td[1]/b") == ["en-ar", "he-de"]
    page = page_of(*write_pairs([("iPhone جديد", "")]), "--src-lang", "arb_Arab")
    assert page.xpath("//p/@dir") == ["rtl", "ltr"]


@pytest.mark.parametrize(
    ("options", "fault", "marked"),
    [
        ([], "a\0b", "0000"),
        (["--max-word-len", 20], "x" * 21, "x" * 21),
        (["--reject-markup"], "<br/>", "<br/>"),
        (["--reject-pattern", r"kauf\w+"], "kaufen", "kaufen"),
        (["--match-urls"], "www.example.org", "www.example.org"),
        (["--max-repeats", 3], "spam spam spam spam spam", "spam spam spam spam spam"),
        (["--max-len", 200], "zu viel", f"zu viel {FILLER}"[:20]),
    ],
)
def test_the_offending_part_of_a_long_side_is_shown_and_the_rest_opens(options, fault, marked):
    page = page_of(*write_pairs([(f"{FILLER} {fault} {FILLER}", FILLER)]), *options)
    (side,) = page.xpath("//div[@data-label='Source']")
    assert [mark[: len(marked)] for mark in texts(side, "p/mark")] == [marked]
    assert len(texts(side, "p")[0]) < 310
    assert texts(side, "details/p") == [f"{FILLER} {fault} {FILLER}".replace("\0", "0000")]


def test_fixes_are_marked_and_their_overlap_is_explained():
    files = write("a.de", f"{FILLER} Tom &amp; Jerry  hier\r\n"), write("a.en", f"{FILLER}\n")
    page = page_of(*files, "--fix-entities")
    entities, line_end, whitespace = page.find_class("fixer")
    assert texts(entities, ".//div[@data-label='Before']/p/del") == ["amp;"]
    assert [own.text for own in whitespace.xpath(".//div/p/del")] == [" "]
    assert "CRLF" in line_end.text_content()
    assert any("add up to more than the 1 with a fix" in text for text in texts(page, "//p"))


def test_costs_are_there_under_a_low_limit():
    pairs = [(" ".join("a" * size),) * 2 for size in (4, 12, 22, 28, 40)]
    page = page_of(*write_pairs(pairs), "--max-len", 30)
    assert texts(page, "//table[@id='costs']//tr[last()]/td") == ["25", "1", "25.00%"]


def test_a_pattern_that_looks_like_an_address_stays_whole():
    pattern = "http://(?:a|b)@c"
    page = page_of(*SAMPLE, "--reject-pattern", pattern)
    assert all(pattern in text for text in texts(page, "//pre[text()]"))
    assert len(page.xpath("//pre[text()]")) == 2


def test_every_input_is_listed():
    for number in range(30):
        write_pairs(numbered_pairs(1), f"part{number}")
    assert len(page_of("part*.de", "part*.en").xpath("//footer/details[1]//li")) == 60


def test_a_recipe_shows_its_corpora_and_their_duplicates():
    pairs = numbered_pairs(30)
    write_pairs(pairs[:20] + pairs[:1], "news")
    write_pairs(pairs[15:] + pairs[-2:], "crawl")
    page = page_of("--config", write("build.toml", RECIPE))
    assert texts(page, "//table[@id='corpora']//td[2]") == ["17", "21"]
    cells = texts(page, "//table[@id='duplicates']//tr/*")
    assert cells == ["", "news", "crawl", "news", "1", "–", "crawl", "5", "2"]
    news, crawl = page.find_class("corpus")
    assert "--max-len 15" in texts(news, ".//text")
    assert "--max-ratio 3" in texts(crawl, ".//text")


def test_what_a_weight_leaves_out_is_not_shown_as_lost():
    pairs = numbered_pairs(40)
    write_pairs(pairs[:20], "news")
    write_pairs(pairs[19:], "crawl")
    recipe = RECIPE.replace('"news"', '"news"\nweight = 0.5') + "weight = 3"
    page = page_of("--config", write("build.toml", recipe))
    assert texts(page, "//table[@id='corpora']//td[3]") == ["4.76%", "0.00%"]
    assert texts(page, "//div[contains(@class, 'mixed')]") == [
        "60 rows were written, with repeats.",
        "Its weight left out 10 more.",
    ]
    assert texts(page, "//div[@id='written']/b") == ["70"]


def test_a_duplicate_is_shown_with_the_pair_that_stayed(monkeypatch):
    monkeypatch.setattr("corpusclean.report.sample._PAIRS", 5)
    pairs = numbered_pairs(300)
    write_pairs(pairs, "news")
    write_pairs([(src.upper(), tgt) for src, tgt in pairs[::30]], "crawl")
    page = page_of("--config", write("build.toml", RECIPE), "--dedup-loose", "-j2")
    assert texts(page, "//div[@class='pair original']//p") == [*chain(*pairs[::30])]
    assert texts(page, "//div[@class='pair original']/div")[0].endswith("line 1 news")


def test_a_trainers_lengths_are_all_in_the_unit_of_its_setting():
    pairs = [("a " * size, "b " * size) for size in (20, 127, 127, 160)]
    page = page_of(*write_pairs(pairs), "--trainer", "marian", "--max-len", 150)
    assert set(texts(page, "//text[@class='limit']")) >= {"--max-len 150"}
    assert texts(page, "//table[@id='percentiles']//tr[last()]/td")[1:] == ["128", "128"]
    (facts,) = texts(page, "//details[@id='reason-1']//div[@class='facts']")
    assert facts == "line 4 measured 161 limit 150 in words and special tokens"
    # Only the note says how the two units relate.
    (said,) = page.xpath("//main//text()[contains(., '149') or contains(., '127')]")
    assert said.startswith("Note: the effective limit is 149 words a side, for marian")


def test_a_limit_that_the_score_found_is_shown():
    page = page_of(*write_pairs(noisy_pairs(300)), "--min-score", "auto")
    score = read_report("out")["statistics"]["score"]
    (noise,) = texts(page, "//p[contains(@class, 'noise')]")
    assert f"about {score['noise_share']:.1%} of" in noise
    assert noise.endswith(f"Its limit was {score['limit']:g}.")


def test_the_surveys_page_keeps_names_and_examples_as_text():
    page = html.fromstring(render_survey(survey_report(MARKUP), f"corpusclean {MARKUP}"))
    assert texts(page, "//table//a") == ["news", MARKUP, "broken", "blank"]
    assert texts(page, "//table//td[5]") == ["9,000", "120,000", "–", "empty"]
    assert texts(page, "//div[@class='side']")[::2] == [MARKUP, "<b>The song</b>"]
    assert len(page.xpath("//script")) == 1
    assert not page.xpath("//*[@src]")
    assert "No corpus was found" in render_survey(survey_report() | {"corpora": {}}, None)


def test_splits_are_counted():
    pairs = [pair for pair in noisy_pairs(100) if pair[0] != "ja"]
    (splits,) = texts(page_of(*write_pairs(pairs), "--split", "dev=3"), "//p[@id='splits']")
    assert splits.endswith(", dev 3")


def test_stretches_out_of_step_are_drawn():
    sizes = random.Random(0).choices(range(2, 40), k=2000)
    src, tgt = ([f"{word} " * size + "." for size in sizes] for word in ("wort", "word"))
    page = page_of(*write_pairs(list(zip(src, [*tgt[:1000], *tgt[1001:], "end"], strict=True))))
    (stretch,) = page.xpath("//div[@class='track']/div/@style")
    assert float(stretch.split()[1].rstrip("%;")) == pytest.approx(50, abs=1)
    assert texts(page, "//div[@id='out-of-step']//li")[0].endswith("is 1 line earlier")


def test_the_page_does_not_depend_on_blocks_or_workers(request, monkeypatch):
    monkeypatch.setattr("corpusclean.report.sample._PAIRS", 50)
    files = write_pairs(noisy_pairs(600))
    whole = html.tostring(page_of(*files, "--dedup", "-j1"))
    request.getfixturevalue("tiny_blocks")
    assert html.tostring(page_of(*files, "-qj2", "--dedup")) == whole


def test_the_worst_corpus_stays_under_three_megabytes():
    class ManyReasons(Filter):
        def check(self, batch):
            return [Verdict(f"reason_{n}", batch.positions % 150 == n) for n in range(150)]

    files = write_pairs([("\u200b" * 310 + "a", "<" * 310)] * 4000)
    Pipeline([ManyReasons()]).run(*files, output=Output(html="page.html"))
    assert 2_000_000 < os.path.getsize("page.html") < 3_000_000
    assert len(data_of(html.parse("page.html").getroot())["pairs"]) > 1000
