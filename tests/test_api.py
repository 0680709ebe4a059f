"""The public names and the options are as the manual has them."""

import re

import click

import corpusclean
from corpusclean.cli.command import command
from tests.helpers import ROOT

MANUAL = "".join(page.read_text("utf-8") for page in [*ROOT.glob("docs/*.md"), ROOT / "README.md"])


def test_every_public_name_loads_and_is_in_the_manual():
    assert all(hasattr(corpusclean, name) for name in corpusclean.__all__)
    results = {"Cleaned", "Explanation", "Rejection", "Stage", "Stream", "Survey", "__version__"}
    assert {name for name in corpusclean.__all__ if name not in MANUAL} <= results


def test_every_option_is_in_the_manual():
    options = [option.opts for option in command.params if isinstance(option, click.Option)]
    spelt = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", MANUAL))
    assert [flags for flags in options if spelt.isdisjoint(flags)] == []
