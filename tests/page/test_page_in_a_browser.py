"""The page as people use it."""

import os
import shlex
import shutil
from itertools import product
from pathlib import Path

import pytest

from corpusclean import Output, Pipeline
from corpusclean.page.render import render_survey
from corpusclean.version import __version__
from tests.helpers import SAMPLE, cli, noisy_pairs, read_report, shell, write, write_pairs
from tests.page.browser import Browser
from tests.page.pages import RECIPE, page_of, survey_report

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("folder")]

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> <!-- &amp;"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    if firefox := os.environ.get("TEST_FIREFOX"):
        from tests.page.firefox import Firefox

        browser = Firefox(firefox, profile)
    else:
        program = shutil.which("chromium") or pytest.skip("needs chromium on the path")
        browser = Browser(program, profile)
    yield browser
    browser.close()


def estimate(browser):
    kept, margin = browser.evaluate("Object.values(estimate(data))")
    return pytest.approx(kept, abs=margin + 1e-6)


def pasted(browser, with_toml=False, in_shell=False):
    """The report of the command that the page gives. Only its quoting needs a real shell."""
    write("tuned.toml", browser.text("#toml"))
    before = os.stat("out.report.json").st_mtime_ns
    command = browser.text("#command")
    assert ("tuned.toml" in command) == with_toml
    result = shell(command) if in_shell else cli(*shlex.split(command)[1:])
    assert (result.returncode if in_shell else result.exit_code) == 0, result.stderr
    assert os.stat("out.report.json").st_mtime_ns != before
    return read_report("out")


def recipe():
    write_pairs(noisy_pairs(200, seed=1), "news")
    write_pairs(noisy_pairs(200, seed=1)[:20] + noisy_pairs(200, seed=2), "crawl")
    return "--config", write("build.toml", RECIPE)


@pytest.mark.slow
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


def scored(count):
    """A table whose longer pairs tend to score better, so that a quota of words is not trivial."""
    rows = (
        f"{src}\t{tgt}\t{len(src) + at * 37 % 100}\n"
        for at, (src, tgt) in enumerate(noisy_pairs(count))
    )
    return write("a.tsv", "".join(rows)), "--src-col", 1, "--tgt-col", 2, "--score-col", 3


@pytest.mark.parametrize("amount", ["30%", "1500", "20000words"])
@pytest.mark.slow
def test_the_estimate_holds_with_a_quota(browser, amount):
    page_of(*scored(5000), "--max-len", 16, "--keep-best", amount)
    shutil.copy("page.html", "first.html")
    for limit in 20, 6:
        browser.open("first.html").set_limit("--max-len", limit)
        assert 0 < float(browser.text("#margin")[2:]) < 2
        assert pasted(browser)["kept"] == estimate(browser)


def test_after_going_back_the_controls_and_the_results_agree(browser):
    page_of(*write_pairs([("a " * n, "b " * n) for n in range(1, 21)]), "--max-len", 10)
    write("other.html", "<title>other</title>")
    for link in "#files", "other.html":
        browser.open("page.html").set_limit("--max-len", 12)
        browser.enter("#search", "a " * 18)
        browser.follow(link)
        if link == "#files":
            browser.set_limit("--max-len", 5)
            browser.enter("#search", "a " * 19)
        browser.back()
        typed, slid, wanted = browser.each("#limit-value, #slider, #search", "own.value")
        assert browser.evaluate(f"chosen.stops[{slid}]") == int(typed)
        assert f"--max-len {typed} " in browser.text("#command")
        assert f"{5 * int(typed)}.00% kept" in browser.text("#estimate")
        assert browser.text("#found-count").startswith(f"{21 - max(wanted.count('a'), 1)} of")


def test_every_command_at_the_ends_of_the_sliders_runs(browser):
    options = "--min-score", "auto", "--max-len", 15, "--split", "dev=5", "--overwrite"
    page_of(*write_pairs(noisy_pairs(300)), *options)
    shutil.copy("page.html", "first.html")
    refused = set()
    for name, end in product(("--min-len", "--max-len", "--min-score"), ("min", "max")):
        browser.open("first.html").set_limit(name, "")
        browser.enter("#slider", *browser.each("#slider", f"own.{end}"))
        if command := browser.text("#command"):
            assert "--overwrite" not in command
            assert "overwrite = false" in browser.text("#toml")
            assert pasted(browser)["kept"]
        else:
            refused.add((name, end))
            assert browser.text("#obstacle").startswith("A run would stop: ")
    assert refused - {("--min-score", "max")} == {("--min-len", "max"), ("--max-len", "min")}
    browser.open("first.html").set_limit("--min-score", 1.5)
    assert not browser.text("#command")


def test_no_command_sets_the_least_length_above_one_corpuss_greatest(browser):
    page_of(*recipe())
    browser.open("page.html").set_limit("--min-len", 16)
    assert browser.text("#obstacle").endswith("above what --max-len allows in news.")
    assert not browser.text("#command") + browser.text("#toml")
    browser.set_limit("--min-len", 15)
    assert pasted(browser)["kept"] == estimate(browser)


def test_the_command_of_a_run_from_a_pipe_runs_again(browser):
    write("a.tsv", "".join(f"{src}\t{tgt}\n" for src, tgt in noisy_pairs(50)))
    assert shell("cat a.tsv | corpusclean -o out --html page.html -").returncode == 0
    browser.open("page.html").set_limit("--max-len", 9)
    assert shell("cat a.tsv | " + browser.text("#command")).returncode == 0
    assert read_report("out")["kept"] == estimate(browser)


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
    assert pasted(browser, in_shell=True)["kept"] == estimate(browser)
    assert not Path("x").exists()


def test_the_toml_gives_the_same_run_as_the_command(browser):
    words = {word for pair in noisy_pairs(30) for side in pair for word in side.split()}
    write("dict.txt", "".join(f"{word} 1\n" for word in sorted(words)))
    files = write_pairs(noisy_pairs(100))
    page_of(*files, "--vocab", "dict.txt", "--trainer", "fairseq", "--dedup", "--split", "dev=2")
    browser.open("page.html").set_limit("--max-unk-rate", 0.4)
    browser.set_limit("--max-len", 18)
    by_command = pasted(browser)
    assert cli("--config", "tuned.toml", *files).exit_code == 0
    assert read_report("out") | {"also_read": ["dict.txt"]} == by_command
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
            "--src-lang-col", 1, "--tgt-lang-col", 2, "--src-col", 3, "--tgt-col", 4,
            "--overwrite")  # fmt: skip
    browser.open("page.html").enter("#search", "HOUS")
    assert len(browser.each("#found .pair")) == 2
    browser.enter("#by-pair", "fr-en")
    assert browser.each("#found p") == ["maison", "House"]


def test_a_search_marks_its_matches_and_finds_lines_and_text_without_accents(browser):
    pairs = [
        ("Größe des Cafés", "size"),
        ("Łódź, cafe\u0301", "a\xa0town 3"),
        ("x y " * 99 + "Café", "y " * 99),
    ]
    page_of(*write_pairs(pairs))
    browser.open("page.html")
    for typed, marked in {
        "cafe": ["Café", "Café", "cafe\u0301"],
        "GROSSE D": ["Größe d"],
        "lodz": ["Łódź"],
        "a town": ["00A0", "a", "town"],
        "3": ["3", "line 3"],
        "line 1": ["line 1"],
    }.items():
        browser.enter("#search", typed)
        assert sorted(browser.each("#found .match", "own.innerText")) == marked
    browser.enter("#search", "1,204")
    assert "Line 1204 is not in the sample" in browser.text("#found-count")


def test_a_duplicate_that_is_found_has_the_pair_that_stayed(browser):
    page_of(*write_pairs([("ein Haus", "a house"), ("ein Haus", "one home")]), "--dedup-by", "src")
    browser.open("page.html").enter("#by-outcome", "duplicate")
    assert browser.each("#found p") == ["ein Haus", "one home", "ein Haus", "a house"]
    assert browser.each("#found .original bdi") == ["line 1"]


@pytest.mark.parametrize(("width", "height"), [(390, 844), (1200, 700)])
def test_a_recipes_first_screen_has_the_largest_reason_and_the_dirtiest_stands_out(
    browser, width, height
):
    arguments = recipe()
    write_pairs([("a", "b c d e")] * 9 + [("a", "b")], "crawl")
    page_of(*arguments, "--trainer", "marian")
    browser.open("page.html", width, height)
    assert browser.each(".warning")[0]
    assert browser.each("#reasons td", "own.getBoundingClientRect().bottom")[0] < height
    assert browser.each("#corpora td:first-child b") == ["crawl", "news"]
    assert browser.each("#corpora td:first-child span")[0] == "ratio\xa090.00%"
    filled = browser.each(".loss", "own.firstChild.offsetWidth / own.offsetWidth")
    assert filled[0] == pytest.approx(0.9, abs=0.01)


def test_the_command_the_version_and_every_file_are_there_without_scripts(browser):
    write_pairs([("x y", "z w")], "test")
    page_of(*recipe(), "--exclude", "test.de")
    browser.open("page.html", scripts=False)
    command = "corpusclean -o out --html page.html --config build.toml --exclude test.de"
    assert browser.each("#version, #run-command", "own.innerText") == [__version__, command]
    read = {"news.de", "news.en", "crawl.de", "crawl.en", "build.toml", "test.de"}
    assert read <= set(browser.each("footer li", "own.innerText"))


def test_the_tuner_and_the_examples_count_a_trainers_special_tokens(browser):
    page_of(
        *write_pairs([("a " * n, "b") for n in (2, 7, 8)]), "--trainer", "marian", "--max-len", 8
    )
    browser.open("page.html")
    assert browser.each("#within b, #beyond b") == ["8", "3", "9"]
    assert "measured 9 limit 8 in words and special tokens" in browser.text("#reason-1 .facts")
    assert "Lengths are in words and special tokens" in browser.text("#tune")


def test_the_page_of_an_empty_input_says_so_and_has_no_controls(browser):
    page_of(*write_pairs([]))
    assert browser.open("page.html").text("h1") == "The input was empty"
    assert not browser.each("input") + browser.errors()


def survey_page(name="crawl"):
    return write("page.html", render_survey(survey_report(name), "corpusclean --survey raw"))


def test_the_surveys_corpora_are_sorted_and_their_examples_searched(browser):
    browser.open(survey_page())
    for heading, names in [
        ("Pairs", "crawl news broken blank"),
        ("Pairs", "broken blank news crawl"),
        ("Corpus", "blank broken crawl news"),
        ("Verdict", "blank broken crawl news"),
        ("Kept", "news crawl blank broken"),
    ]:
        browser.each("th button", f"own.textContent === '{heading}' && own.click()")
        assert browser.each("#corpora a") == names.split()
    for typed, marked in ("CANCION", "canción"), ("1,200", "line\xa01200"):
        browser.enter("#search", typed)
        assert browser.each(".match") == [marked]
        assert browser.each(".pair", "own.checkVisibility()").count(True) == 1
    browser.each("#corpora a", "own.click()")
    assert all(browser.each(".corpus, .pair", "own.checkVisibility()"))
    assert not browser.errors()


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
      if (other !== own && overlap > 1) faults.push(`overlap: ${own.textContent}`);
    }
  }
  faults
}"""


@pytest.mark.parametrize(("width", "scheme"), [(390, "light"), (390, "dark"), (1200, "light")])
def test_everything_is_readable(browser, width, scheme):
    long_name = write_pairs([("x" * 500, "a &amp; b"), ("a b c &lt;", "d e\u200b f")], "n" * 200)
    tight = "--min-len", 9, "--max-len", 10, "--min-score", 0.99, "--max-ratio", 1.1
    for arguments in [*SAMPLE, *tight], [*long_name, "--fix-entities"], recipe(), None:
        page_of(*arguments, "--overwrite") if arguments else survey_page("n" * 200)
        assert browser.open("page.html", width, scheme=scheme).evaluate(_FAULTS_OF_LAYOUT) == []
        assert not browser.errors()
