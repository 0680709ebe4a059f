"""Behaviour that a mutation tool could change without failing the tests nearest to it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from corpusclean import Dedup, Filter, Input, Output, Pipeline, StageError
from corpusclean.outputs.naming import Name
from corpusclean.stages.selectors.seen_keys import SeenKeys
from tests.alignment.support import translations, write_sides
from tests.helpers import (
    cli,
    lines,
    numbered_pairs,
    read_pairs,
    read_rejections,
    read_report,
    write,
    write_pairs,
)

PAIRS = numbered_pairs(40)
LANGUAGE_COLUMNS = ["--src-lang-col", "from", "--tgt-lang-col", "to"]


@pytest.fixture(autouse=True)
def corpus(folder):
    write_pairs(PAIRS)


def succeeds(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.stderr
    return result


def written_by(*arguments):
    before = set(os.listdir())
    succeeds(*arguments)
    return set(os.listdir()) - before


def write_table(name, header, rows):
    return write(name, "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]))


def warnings_of_recipe(second_corpus, *options):
    first = '{ name = "first", files = ["a.de", "a.en"] }'
    write("build.toml", f'format = 2\ncorpus = [{first}, {{ name = "second", {second_corpus} }}]')
    succeeds("--config", "build.toml", *options)
    return " ".join(read_report("clean")["warnings"])


def test_a_table_alone_can_be_sharded():
    succeeds("a.de", "a.en", "-o", "out.tsv", "--shards", 2)
    assert lines("out.001.tsv")[-20:] == ["\t".join(pair) for pair in PAIRS[20:]]


@pytest.mark.parametrize(
    ("src", "tgt", "stem"),
    [("out.de", "out.en", "out"), ("de.txt", "en.txt", "de.txt"), ("o.de.gz", "o.en.gz", "o")],
)
def test_the_report_is_named_after_the_outputs(src, tgt, stem):
    written = written_by("a.de", "a.en", "--out-src", src, "--out-tgt", tgt)
    assert written == {src, tgt, f"{stem}.report.json", f"{stem}.rejected.jsonl"}


def test_a_side_file_keeps_its_extension_if_that_is_free_or_else_its_name():
    names = [write(name, f"{name}\n" * 40) for name in ("x.ids", "x.txt", "y.txt", "x.de", "urls")]
    succeeds("a.de", "a.en", "-o", "out", *(f"--side-file={name}" for name in names))
    outputs = ["out.ids", "out.x.txt", "out.y.txt", "out.x.de", "out.urls"]
    assert [lines(path)[0] for path in outputs] == names


def test_the_origin_names_the_corpus_after_its_file():
    succeeds("a.de", "a.en", "--origin")
    assert lines("a.clean.origin.tsv")[0] == "a\ta.de\t1"


def test_a_rejection_is_for_both_sides_only_if_both_fail_for_its_reason():
    long, short = "a b c d", "a"
    write_pairs([(long, long), (long, "a b"), ("a b", long), (long, short), (short, long)])
    succeeds("a.de", "a.en", "--min-len", 2, "--max-len", 3, "--allow-empty")
    assert [(own["reason"], own["side"]) for own in read_rejections()] == [
        ("too_long", "both"),
        ("too_long", "src"),
        ("too_long", "tgt"),
        ("too_short", "tgt"),
        ("too_short", "src"),
    ]


def test_a_stage_that_fails_names_the_lines_of_its_batch():
    with pytest.raises(StageError, match="within lines 1 to 40: ZeroDivisionError"):
        Pipeline([lambda src, tgt: 1 // 0]).run("a.de", "a.en")


@pytest.mark.parametrize("shorter", ["a.de", "a.en"])
def test_unequal_files_are_explained_whichever_is_shorter(shorter):
    write(shorter, "".join(f"{line}\n" for line in lines(shorter)[:-3]))
    result = cli("a.de", "a.en")
    assert result.exit_code == 3
    assert "--realign" in result.stderr


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--keep-newlines", "--keep-newlines"), (r"--prompt=Say:\n{src}", "prompt")],
)
def test_line_breaks_in_text_are_refused_by_their_cause(option, cause):
    result = cli("a.de", "a.en", option)
    assert result.exit_code == 2
    assert f"{cause} gives line breaks" in result.stderr


def test_a_prompt_is_written_once_and_the_noise_filters_do_not_see_it():
    succeeds("a.de", "a.en", "--prompt", "Say:", "--reject-pattern", "Say", "--max-len", 6)
    assert read_pairs() == [(f"Say: {src}", tgt) for src, tgt in PAIRS]


def test_dedup_of_the_first_keeps_no_copy_of_the_corpus_on_disk(tiny_blocks):
    seen = set()

    def look(src, tgt):
        seen.update(Path().glob(".*.work"))
        return True

    assert Pipeline([Dedup(), look]).run("a.de", "a.en").kept == 40
    assert not seen


def test_the_cache_holds_only_the_last_build():
    def entries(**settings):
        Pipeline(**settings).run("a.de", "a.en", output=Output(cache="work"))
        return {path.name for path in Path("work").iterdir() if path.is_dir()}

    first, second = entries(), entries(stages=[])
    assert len(first) == len(second) == 1
    assert first != second


def test_a_recipe_warns_of_two_language_pairs_in_plain_text():
    reversed_ = 'files = ["a.en", "a.de"]'
    assert "(de-en, en-de)" in warnings_of_recipe(reversed_)
    assert "apart" not in warnings_of_recipe(reversed_, "--prompt", ">>{tgt_code}<<")
    assert "apart" not in warnings_of_recipe('files = ["a.de", "a.en"]')


def test_a_recipe_refuses_to_rank_scores_on_two_scales():
    write_table("b.tsv", "de en score", [(*pair, 70) for pair in PAIRS])
    assert "learned scores" not in warnings_of_recipe('files = "b.tsv"', "--keep-best", 5)
    given = Path("build.toml").read_text().replace('"b.tsv"', '"b.tsv", input = { score_col = 3 }')
    result = cli("--config", write("build.toml", given), "--keep-best", 5)
    assert (result.exit_code, "against learned scores" in result.stderr) == (2, True)


def test_a_score_model_is_saved_only_for_one_language_pair():
    succeeds("a.de", "a.en", "--save-score-model", "one.model")
    assert Path("one.model").stat().st_size
    rows = [(*pair, tag, "en") for pair in PAIRS for tag in ("de", "nl")]
    table = write_table("b.tsv", "src tgt from to", rows)
    result = cli(table, *LANGUAGE_COLUMNS, "--save-score-model", "two.model")
    assert (result.exit_code, Path("two.model").exists()) == (2, False)
    assert "one language pair" in result.stderr


def test_a_row_without_a_language_has_the_one_that_was_given():
    table = write_table(
        "b.tsv", "src tgt from to", [(*PAIRS[0], "", "en"), (*PAIRS[1], "nl", "en")]
    )
    succeeds(table, *LANGUAGE_COLUMNS, "--src-lang", "de")
    assert list(read_report("b.clean")["language_pairs"]) == ["de-en", "nl-en"]


def test_a_language_pair_whose_one_row_is_too_big_to_sample_is_still_known():
    rows = [(*PAIRS[0], "de", "en"), ("woord " * 1000, "word " * 1000, "nl", "en")]
    table = write_table("b.tsv", "src tgt from to", rows)
    succeeds(table, *LANGUAGE_COLUMNS, "--prompt", "{src_code}:", "-o", "out.jsonl")
    assert [json.loads(line)["src"][:3] for line in lines("out.jsonl")] == ["de:", "nl:"]


def test_a_shuffle_of_more_spools_than_one_task_takes_loses_none(monkeypatch, tiny_blocks):
    write_pairs(pairs := numbered_pairs(300))
    monkeypatch.setattr("corpusclean.run.writing.arranging.SORTED_AT_ONCE", 400)
    monkeypatch.setattr("corpusclean.run.writing.arranging._SPOOLS_PER_TASK", 16)
    succeeds("a.de", "a.en", "--shuffle", "-j", 1)
    assert sorted(read_pairs()) == sorted(pairs)


def test_sides_that_no_extension_tells_apart_are_written_as_clean():
    os.rename("a.de", "source")
    os.rename("a.en", "target")
    assert {"clean.src", "clean.tgt"} < written_by("source", "target")


def test_parts_with_the_same_columns_keep_them_all():
    for number in 1, 2:
        write_table(f"b{number}.tsv", "de en note", [(*PAIRS[number], f"n{number}")])
    succeeds("b?.tsv", "-o", "out")
    assert [line.split("\t")[2] for line in lines("out.tsv")] == ["note", "n1", "n2"]


def test_keys_that_differ_only_in_their_first_half_are_distinct():
    highs = np.random.default_rng(0).integers(2**64, size=1000, dtype=np.uint64)
    seen, lows, positions = SeenKeys(), np.zeros(500, np.uint64), np.arange(500)
    entries = [seen.entries(half, lows, positions) for half in np.split(highs, 2)]
    assert len(np.unique(entries)) == 1000


@pytest.mark.parametrize(("shards", "last"), [(1000, "out.999.de"), (1001, "out.1000.de")])
def test_shard_numbers_have_no_more_digits_than_the_last_needs(shards, last):
    assert Name.of("out.de").paths(shards=shards)[-1] == last


def test_a_slip_in_a_recipe_names_its_corpus():
    src, tgt = translations(1500)
    write_sides(src, [*tgt[:700], *tgt[701:], tgt[0]])
    assert "--realign" in warnings_of_recipe('files = ["a.de", "a.en"]')
    slips = read_report("clean")["statistics"]["out_of_step"]
    assert [slip["corpus"] for slip in slips] == ["first", "second"]


def test_a_short_side_file_is_not_blamed_on_the_text():
    table = write_table("b.tsv", "de en", PAIRS)
    result = cli(table, "--side-file", write("b.ids", "1\n2\n"))
    assert result.exit_code == 3
    assert "b.ids" in result.stderr
    assert "--realign" not in result.stderr


def test_many_language_pairs_share_one_budget_for_their_samples(monkeypatch):
    sizes = []

    class Learner(Filter):
        sample_size, by_language = 30, True

        def prepare(self, context):
            sizes.append(len(context.sample))

        def check(self, batch):
            return []

    monkeypatch.setattr("corpusclean.run.sampling._TIMES_FOR_ALL", 2)
    monkeypatch.setattr("corpusclean.run.sampling._LEAST_FOR_EACH", 5)
    rows = [(*pair, tag, "en") for pair in PAIRS for tag in ("de", "nl", "sv", "da")]
    table = write_table("b.tsv", "src tgt from to", rows)
    Pipeline([Learner()]).run(table, input=Input(src_lang_col="from", tgt_lang_col="to"))
    assert sizes == [15] * 4
