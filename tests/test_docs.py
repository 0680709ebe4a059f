"""The manual's examples run, and its commands and links exist."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from corpusclean.cli.command import command
from tests.helpers import ROOT, SAMPLE, shell, write

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def run_console(text):
    """Each `$` line must print what follows it. A line of `...` stands for any lines."""
    for line, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        result = shell(f"exec 2>&1; {line.replace('scripts/run', 'corpusclean')}", encoding="utf-8")
        pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", expected)))
        assert result.returncode == 0, result.stdout
        assert re.fullmatch(pattern, result.stdout), f"{line}\n{result.stdout}"


def run_python(text):
    result = shell(f"python {write('example.py', text)}", encoding="utf-8")
    assert result.returncode == 0, result.stderr


@pytest.fixture
def readers_files(folder):
    """The files that the examples take a reader to have."""
    import sentencepiece

    shutil.copytree(ROOT / "data", "data", ignore=shutil.ignore_patterns("*.clean.*"))
    for path in SAMPLE:
        shutil.copy(path, ".")
        shutil.copy(path, f"crawl{Path(path).suffix}")
    with open("vocab.spm", "wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            input=SAMPLE[1], model_writer=model, vocab_size=100, minloglevel=2
        )


@each_page
def test_examples_run(readers_files, page):
    for language, text in blocks(page):
        if named := re.match(r"# (\w+\.(py|toml))\n", text):
            write(named[1], text)
        elif language == "console":
            run_console(text)
        elif language == "python":
            run_python(text)


@each_page
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    joined = text.replace("\\\n", "")
    for line in re.findall(r"^(?: {4})?corpusclean (-.*|\S+\.\w+ .*)$", joined, re.M):
        command.make_context("corpusclean", shlex.split(line, comments=True))
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_reference_is_current():
    printed = shell(f"{sys.executable} {ROOT}/scripts/reference.py").stdout
    assert printed == (ROOT / "docs/reference.md").read_bytes()
