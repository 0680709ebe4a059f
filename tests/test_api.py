"""What later releases must keep: the public names, the options and the file formats.

The files in `stored/` are as users have them. Add to them, but never change one.
"""

import dataclasses
import inspect
import json
import os
import re
import shutil
from pathlib import Path

import click
import pytest

import corpusclean
from corpusclean.cli.command import command
from tests.helpers import SAMPLE, cli, lines, write

STORED = Path(__file__).with_name("stored")
STORED_STATE = "94378c57c2401ea0"  # the folder that goes with the manifest


def signatures():
    """A line for each public name, with its parameters, and one for each public method."""
    methods = {
        "Batch": ["of_pairs"],
        "Config": ["load", "to_toml", "run"],
        "Filter": ["check"],
        "Fixer": ["fix"],
        "Lines": ["take", "rewrite"],
        "Pipeline": ["run", "stream", "explain", "clean"],
        "Report": ["to_json"],
    }
    for name in corpusclean.__all__:
        value = getattr(corpusclean, name)
        has_parameters = dataclasses.is_dataclass(value) or name in ("preset", "Rejection")
        yield name + (parameters_of(value) if has_parameters and name != "Batch" else "")
        for method in methods.get(name, []):
            yield f"{name}.{method}{parameters_of(getattr(value, method))}"


def parameters_of(function):
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))


def options():
    declared = [option for option in command.params if isinstance(option, click.Option)]
    return sorted(flag for option in declared for flag in option.opts)


def parsed(line):
    """A name, its positional parameters, and those that take only a keyword."""
    name, _, parameters = line.removesuffix(")").partition("(")
    positional, _, keywords = parameters.partition("*")
    return name, *(re.findall(r"\w+(?:=[^,]+)?", part) for part in (positional, keywords))


def test_the_public_names_are_pinned_and_every_earlier_call_still_works():
    pinned = lines(Path(__file__).with_name("public-names.txt"))
    assert set(signatures()) <= set(pinned)
    current = {name: parameters for name, *parameters in map(parsed, signatures())}
    for name, positional, keywords in map(parsed, pinned):
        assert current[name][0][: len(positional)] == positional, name
        assert set(keywords) <= set(current[name][1]), name
        added = {*current[name][0], *current[name][1]} - {*positional, *keywords}
        assert all("=" in parameter for parameter in added), name


def test_the_options():
    assert options() == lines(Path(__file__).with_name("public-options.txt"))


def has_shape_of(new, old):
    """Whether `new` has every key of `old`, with a value of the same type."""
    if isinstance(old, dict):
        return all(key in new and has_shape_of(new[key], value) for key, value in old.items())
    return type(new) is type(old)


@pytest.fixture
def rerun(folder):
    write("test.en", "the bridge was built in 1898 .\n")
    config = STORED / "pipeline.toml"
    result = cli("--config", config, *SAMPLE, "-o", "out", "--scores", "out.scores.jsonl")
    assert result.exit_code == 0, result.stderr


def test_the_stored_configuration_gives_the_stored_report(rerun):
    new, old = (json.loads((at / "out.report.json").read_bytes()) for at in (Path(), STORED))
    assert has_shape_of(new, old)
    for key in "format", "read", "kept", "rejected", "fixed":
        assert new[key] == old[key]


@pytest.mark.parametrize("name", ["out.rejected.jsonl", "out.scores.jsonl"])
def test_rejections_and_scores_keep_their_keys(rerun, name):
    rows = (map(json.loads, lines(at / name)) for at in (Path(), STORED))
    for new, old in zip(*rows, strict=True):
        assert has_shape_of(new, old)
        assert [new.get(key) for key in ("line", "src")] == [old["line"], old.get("src")]


def test_a_folder_of_format_1_is_redone_and_never_misread(folder):
    os.makedirs(f"out.de.parts/{STORED_STATE}")
    shutil.copy(STORED / "manifest.json", "out.de.parts")
    for name in "ranges", "0.done", "0.part0":
        write(f"out.de.parts/{STORED_STATE}/{name}", "not for this release")
    report = corpusclean.Pipeline().run(*SAMPLE, output="out", cluster="local")
    assert (report.kept, os.path.exists("out.de.parts")) == (26, False)
    assert "was not resumed" in report.notes[0]


def test_the_stored_recipe_gives_the_stored_set(folder):
    shutil.copytree(Path(SAMPLE[0]).parent, "data/sample")
    os.makedirs("set.cache")
    shutil.copy(STORED / "manifest-2.json", "set.cache/manifest.json")
    result = cli("--config", STORED / "recipe.toml")
    assert result.exit_code == 0, result.stderr
    new, old = (json.loads((at / "set.report.json").read_bytes()) for at in (Path(), STORED))
    assert has_shape_of(new, old)
    for name, counts in old["corpora"].items():
        assert new["corpora"][name]["rejected"] == counts["rejected"]
    # An upgrade must not move a pair between the splits.
    assert lines("set.dev.origin.tsv") == lines(STORED / "set.dev.origin.tsv")
    for name in "set.changes.jsonl", "set.rejected.jsonl":
        rows = (map(json.loads, lines(at / name)) for at in (Path(), STORED))
        assert all(new.items() >= old.items() for new, old in zip(*rows, strict=True))
