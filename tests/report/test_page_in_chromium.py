"""The page as people use it."""

import os
import shutil
from pathlib import Path

import pytest

from corpusclean import Output, Pipeline
from tests.helpers import SAMPLE, noisy_pairs, read_report, shell, write, write_pairs
from tests.report.browser import Browser
from tests.report.pages import RECIPE, page_of

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("folder")]

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> <!-- &amp;"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    if firefox := os.environ.get("TEST_FIREFOX"):
        from tests.report.firefox import Firefox

        browser = Firefox(firefox, profile)
    else:
        program = shutil.which("chromium") or pytest.skip("needs chromium on the path")
        browser = Browser(program, profile)
    yield browser
    browser.close()


def estimate(browser):
    kept, margin = browser.evaluate("Object.values(estimate(data))")
    return pytest.approx(kept, abs=margin + 1e-6)


def pasted(browser, with_toml=False):
    """The report of the command that the page gives."""
    write("tuned.toml", browser.text("#toml"))
    os.remove("out.report.json")
    command = browser.text("#command")
    assert ("tuned.toml" in command) == with_toml
    result = shell(command)
    assert result.returncode == 0, result.stderr
    return read_report("out")


def recipe():
    write_pairs(noisy_pairs(200, seed=1), "news")
    write_pairs(noisy_pairs(200, seed=1)[:20] + noisy_pairs(200, seed=2), "crawl")
    return "--config", write("build.toml", RECIPE)


def test_the_estimate_holds_for_real_runs(browser):
    page_of(*write_pairs(noisy_pairs(30_000)), "--max-len", 16)
    for limits in {"--max-len": 19}, {"--max-len": 10, "--min-len": 4}, {"--max-ratio": 30}:
        browser.open("page.html")
        for name, value in limits.items():
            browser.set_limit(name, value)
        assert browser.text("#estimate").startswith("About")
        assert 0 < float(browser.text("#margin")[2:]) < 2
        assert pasted(browser)["kept"] == estimate(browser)
        page_of("a.de", "a.en", "--max-len", 16)


def test_the_pairs_nearest_the_limit_are_shown_and_the_keyboard_moves_it(browser):
    page_of(*write_pairs([("a " * n, "b " * n) for n in range(1, 21)]), "--max-len", 10)
    browser.open("page.html").evaluate("document.getElementById('slider').focus()")
    assert browser.text("#estimate") == "50.00% kept"
    browser.press("ArrowRight", 39)
    assert browser.text("#estimate") == "About 55.00% kept"
    assert browser.each("#within b") == ["11", "10", "9", "8"]
    assert browser.each("#beyond b") == ["12", "13", "14", "15"]
    assert browser.text("#command") == "corpusclean -o out --html page.html --max-len 11 a.de a.en"
    browser.each("#reset", "own.click()")
    assert browser.text("#estimate") == "50.00% kept"


@pytest.mark.parametrize(
    "stem", ["-a b", 'it\'s "$(touch x)" `y` !z \\', "two\nlines\r\t\u202e", "caf\udce9\xa0"]
)
def test_the_command_runs_as_it_is_pasted(browser, stem):
    files = write_pairs(noisy_pairs(50), stem)
    page_of("--reject-pattern", "-q", "--max-len=30:40", "-qj1", "--", *files)
    browser.open("page.html").set_limit("--max-len (target)", 9)
    assert "--max-len 30:9" in browser.text("#command")
    assert pasted(browser)["kept"] == estimate(browser)
    assert not Path("x").exists()


def test_the_toml_gives_the_same_run_as_the_command(browser):
    words = {word for pair in noisy_pairs(30) for side in pair for word in side.split()}
    write("dict.txt", "".join(f"{word} 1\n" for word in sorted(words)))
    files = write_pairs(noisy_pairs(100))
    page_of(*files, "--vocab", "dict.txt", "--trainer", "fairseq", "--dedup", "--split", "dev=2")
    browser.open("page.html").set_limit("--max-unk-rate", 0.4)
    browser.set_limit("--max-len", 18)
    by_command = pasted(browser)
    assert shell("corpusclean --config tuned.toml a.de a.en").returncode == 0
    assert read_report("out") == by_command
    assert by_command["rejected"]["unknown_tokens"]


def test_a_run_of_the_library_gives_a_command_too(browser):
    Pipeline().run(*write_pairs(noisy_pairs(100)), output=Output(stem="out", html="page.html"))
    browser.open("page.html").set_limit("--max-len", 9)
    assert pasted(browser, with_toml=True)["kept"] == estimate(browser)


def test_a_recipe_is_tuned_as_its_command_would_do_it(browser):
    page_of(*recipe())
    browser.open("page.html").set_limit("--max-len", 9)
    assert pasted(browser)["kept"] == estimate(browser)
    page_of(*recipe())
    # An option would give the news a limit on the ratio as well.
    browser.open("page.html").set_limit("--max-ratio", 1.5)
    report = pasted(browser, with_toml=True)
    assert report["kept"] == estimate(browser)
    assert "ratio" not in report["corpora"]["news"]["rejected"]


def test_the_sample_is_searched_and_filtered(browser):
    page_of(*recipe())
    corpora = read_report("out")["corpora"]
    browser.open("page.html").enter("#by-corpus", "crawl")
    browser.enter("#by-outcome", "duplicate")
    assert int(browser.text("#found-count").split()[0]) == corpora["crawl"]["rejected"]["duplicate"]
    page_of(write("a.tsv", "de\ten\tHaus\thouse\nfr\ten\tmaison\tHouse\nfr\ten\tchat\tcat\n"),
            "--src-lang-col", 1, "--tgt-lang-col", 2, "--src-col", 3, "--tgt-col", 4)  # fmt: skip
    browser.open("page.html").enter("#search", "HOUS")
    assert len(browser.each("#found .pair")) == 2
    browser.enter("#by-pair", "fr-en")
    assert browser.each("#found p") == ["maison", "House"]


def test_text_stays_text_and_nothing_can_be_fetched(browser):
    page_of(*write_pairs([(MARKUP, "a\u200bb c")]))
    browser.open("page.html")
    assert browser.each("#found p") == [MARKUP, "a200Bb c"]
    assert browser.evaluate("document.title") == "corpusclean: 1 of 1 pairs kept"
    assert not browser.errors()
    assert not browser.requests()
    browser.evaluate("document.body.append(Object.assign(new Image(), {src: 'data:,'}))")
    while not browser.errors():
        browser.evaluate("0")
    assert "Content Security Policy" in browser.errors()[0]


def test_without_scripts_only_the_controls_are_missing(browser):
    page_of(*SAMPLE)
    shown = "own.checkVisibility() ? own.textContent : ''"
    with_scripts = set(browser.open("page.html").each("h2", shown))
    without = set(browser.open("page.html", scripts=False).each("h2", shown))
    assert with_scripts - without == {"Try other limits", "Search the sample"}


_FAULTS_OF_LAYOUT = """{
  document.querySelectorAll("details").forEach((own) => (own.open = true));
  const faults = document.documentElement.scrollWidth > innerWidth ? ["sideways"] : [];
  const luminance = (color) => color.match(/[\\d.]+/g).slice(0, 3).reduce(
    (sum, own, at) => sum + [0.2126, 0.7152, 0.0722][at] * ((own / 255 + 0.055) / 1.055) ** 2.4,
    0.05);
  const ground = (own) => {
    const color = getComputedStyle(own).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? ground(own.parentElement) : color;
  };
  for (const own of document.querySelectorAll("body :not(script, title, option)")) {
    if (![...own.childNodes].some((node) => node.data?.trim()) || !own.checkVisibility()) continue;
    const style = getComputedStyle(own), box = own.getBoundingClientRect();
    const ink = own.ownerSVGElement ? style.fill : style.color;
    const contrast = luminance(ink) / luminance(ground(own));
    if (Math.max(contrast, 1 / contrast) < 4.5) faults.push(`faint: ${own.textContent}`);
    if (parseFloat(style.fontSize) < 12) faults.push(`small: ${own.textContent}`);
    const isOutside = box.left < 0 || box.right > innerWidth;
    if (isOutside && !own.closest(".scrolls")) faults.push(`cut: ${own.textContent}`);
    for (const other of own.ownerSVGElement?.querySelectorAll("text") ?? []) {
      const { left, right, top, bottom } = other.getBoundingClientRect();
      const overlap = Math.min(Math.min(right, box.right) - Math.max(left, box.left),
                               Math.min(bottom, box.bottom) - Math.max(top, box.top));
      if (other !== own && overlap > 3) faults.push(`overlap: ${own.textContent}`);
    }
  }
  faults
}"""


@pytest.mark.parametrize(("width", "scheme"), [(390, "light"), (390, "dark"), (1200, "light")])
def test_everything_is_readable(browser, width, scheme):
    long_name = write_pairs([("x" * 500, "a &amp; b"), ("a b c &lt;", "d e\u200b f")], "n" * 200)
    tight = "--min-len", 9, "--max-len", 10, "--min-score", 0.99, "--max-ratio", 1.1
    for arguments in [*SAMPLE, *tight], [*long_name, "--fix-entities"], recipe():
        page_of(*arguments)
        assert browser.open("page.html", width, scheme=scheme).evaluate(_FAULTS_OF_LAYOUT) == []
        assert not browser.errors()
