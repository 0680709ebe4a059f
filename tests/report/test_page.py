import os
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import html

from corpusclean import Filter, Output, Pipeline, Verdict
from tests.helpers import SAMPLE, cli, noisy_pairs, write_pairs

pytestmark = pytest.mark.usefixtures("folder")

MARKUP = "</td><script>document.title='run'</script><img src=x> {{ 1 + 1 }} &amp;"
PAIRS = [(MARKUP, ""), ("مرحبا\u202e بالعالم", ""), ("你好\u200b世界", ""), ("gut", "good")]


def page_of(*arguments):
    cli(*arguments, "-o", "out", "--html", "page.html")
    return html.parse("page.html").getroot()


def test_page_shows_counts_charts_and_examples():
    page = page_of(*SAMPLE, "--max-len", 80, "--min-score", 0)
    assert [cell.text for cell in page.xpath("//div[@class='tiles']//b")] == ["32", "26", "6", "2"]
    assert len(page.xpath("//table[@id='reasons']//a")) == len(page.xpath("//details")) == 6
    assert len(page.xpath("//svg")) == 5
    assert {"max 80", "max 9", "min 0"} <= set(page.xpath("//text[@class='limit']/text()"))
    too_long = page.xpath("//details[contains(summary, 'too_long')]")[0].text_content()
    assert "1,050" in too_long
    assert "limit 80" in too_long


def test_page_shows_vocabulary_coverage():
    Path("dict.txt").write_text("gut 5\n")
    page = page_of(*write_pairs(PAIRS), "--vocab", "dict.txt", "--trainer", "fairseq")
    assert "good" in page.get_element_by_id("vocabulary").text_content()


def test_corpus_text_stays_text_and_nothing_is_fetched():
    page = page_of(*write_pairs(PAIRS))
    cells = [
        cell.text_content() for cell in page.xpath("//td[contains(@class, 'at-fault')]/../td[3]")
    ]
    assert cells == [MARKUP, "مرحبا202E بالعالم", "你好200B世界"]
    assert not page.xpath(
        "//script | //link | //*[@src] | //*[@href and not(starts-with(@href, '#'))]"
    )


def test_an_empty_corpus_has_a_page():
    assert "0.00% of the corpus" in page_of(*write_pairs([])).text_content()


def test_examples_do_not_depend_on_blocks_or_workers(request):
    files = write_pairs(noisy_pairs(600))
    whole = html.tostring(page_of(*files, "-j1"))
    request.getfixturevalue("tiny_blocks")
    assert html.tostring(page_of(*files, "-j2")) == whole


def test_the_worst_corpus_stays_under_two_megabytes():
    class ManyReasons(Filter):
        def check(self, batch):
            return [Verdict(f"reason_{n}", batch.positions % 150 == n) for n in range(150)]

    files = write_pairs([("\u200b" * 500, "&" * 500)] * 2000)
    Pipeline([ManyReasons()]).run(*files, output=Output(html="page.html"))
    assert 500_000 < os.path.getsize("page.html") < 2_000_000


@pytest.mark.heavy
def test_page_in_chromium(folder):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the path")
    page_of(*write_pairs(PAIRS))
    # The page allows no script, so one around it measures how it is laid out.
    Path("frame.html").write_text(
        """<iframe src="page.html" width="1200" onload="
            const page = this.contentDocument, cells = page.querySelectorAll('td.text');
            document.title = [
                page.title,
                ...[0, 2, 4].map(at => getComputedStyle(cells[at]).direction),
                page.documentElement.scrollWidth <= 1200,
                page.querySelector('rect').getBoundingClientRect().height > 10,
            ].join('|')"></iframe>"""
    )
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--disable-quic"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    url = (folder / "frame.html").as_uri()
    shown = subprocess.run([chromium, *flags, "--dump-dom", url], capture_output=True, timeout=120)
    title = html.fromstring(shown.stdout).findtext(".//title")
    assert title == "corpusclean: 1 of 4 pairs kept|ltr|rtl|ltr|true|true"
