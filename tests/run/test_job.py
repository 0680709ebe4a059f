"""What a job says of its corpora and outputs as a whole."""

from pathlib import Path

import pytest

from tests.alignment.support import translations, write_sides
from tests.helpers import cli, lines, read_report, succeeds, write, write_table


def warnings_of_recipe(second_corpus, *options):
    first = '{ name = "first", files = ["a.de", "a.en"] }'
    write("build.toml", f'format = 2\ncorpus = [{first}, {{ name = "second", {second_corpus} }}]')
    succeeds("--config", "build.toml", *options)
    return " ".join(read_report("clean")["warnings"])


@pytest.mark.parametrize("shorter", ["a.de", "a.en"])
def test_unequal_files_are_explained_whichever_is_shorter(pairs, shorter):
    write(shorter, "".join(f"{line}\n" for line in lines(shorter)[:-3]))
    result = cli("a.de", "a.en")
    assert result.exit_code == 3
    assert "--realign" in result.stderr


def test_a_short_side_file_is_not_blamed_on_the_text(pairs):
    table = write_table("b.tsv", "de en", pairs)
    result = cli(table, "--side-file", write("b.ids", "1\n2\n"))
    assert result.exit_code == 3
    assert "b.ids" in result.stderr
    assert "--realign" not in result.stderr


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--keep-newlines", "--keep-newlines"), (r"--prompt=Say:\n{src}", "prompt")],
)
def test_line_breaks_in_text_are_refused_by_their_cause(pairs, option, cause):
    result = cli("a.de", "a.en", option)
    assert result.exit_code == 2
    assert f"{cause} gives line breaks" in result.stderr


def test_a_recipe_warns_of_two_language_pairs_in_plain_text(pairs):
    reversed_ = 'files = ["a.en", "a.de"]'
    assert "(de-en, en-de)" in warnings_of_recipe(reversed_)
    assert "apart" not in warnings_of_recipe(reversed_, "--prompt", ">>{tgt_code}<<")
    assert "apart" not in warnings_of_recipe('files = ["a.de", "a.en"]')


def test_a_recipe_refuses_to_rank_scores_on_two_scales(pairs):
    write_table("b.tsv", "de en score", [(*pair, 70) for pair in pairs])
    assert "learned scores" not in warnings_of_recipe('files = "b.tsv"', "--keep-best", 5)
    given = Path("build.toml").read_text().replace('"b.tsv"', '"b.tsv", input = { score_col = 3 }')
    result = cli("--config", write("build.toml", given), "--keep-best", 5)
    assert (result.exit_code, "against learned scores" in result.stderr) == (2, True)


def test_a_slip_in_a_recipe_names_its_corpus(pairs):
    src, tgt = translations(1500)
    write_sides(src, [*tgt[:700], *tgt[701:], tgt[0]])
    assert "--realign" in warnings_of_recipe('files = ["a.de", "a.en"]')
    slips = read_report("clean")["statistics"]["out_of_step"]
    assert [slip["corpus"] for slip in slips] == ["first", "second"]
