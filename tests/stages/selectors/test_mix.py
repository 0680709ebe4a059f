"""Weights, the temperature, both directions, and held-out sets for each group."""

import json
from collections import Counter
from pathlib import Path

import pytest
import sentencepiece

from tests.helpers import cli, lines, read_report, shell, write

pytestmark = pytest.mark.usefixtures("folder")


def corpus(name, size, language="de", more=""):
    write(f"{name}.en", "".join(f"{name} {n} e\n" for n in range(size)))
    write(f"{name}.{language}", "".join(f"{name} {n} {language}\n" for n in range(size)))
    return f'[[corpus]]\nname = "{name}"\nfiles = ["{name}.en", "{name}.{language}"]\n{more}\n'


def build(corpora, *options, status=0):
    result = cli("--config", write("build.toml", "".join(corpora)), "-o", "set", *options)
    assert result.exit_code == status, result.stderr
    return result.stderr


def origins(split="train"):
    return [tuple(line.split("\t")[::2]) for line in lines(f"set.{split}.origin.tsv")]


def sizes(split="train"):
    return Counter(name for name, _ in origins(split))


@pytest.mark.parametrize("options", ["", "--shuffle"])
def test_weights_repeat_and_sample_the_training_pairs_only(options, request, monkeypatch):
    corpora = [corpus("a", 220, more="weight = 2.5")]
    corpora += [corpus("b", 400, more="weight = 0.25\ntrain_only = true")]
    build(corpora, "--split", "dev=20", *options.split())
    assert (sizes(), sizes("dev")) == ({"a": 500, "b": 100}, {"a": 20})
    assert Counter(Counter(origins()).values()) == {1: 100, 2: 100, 3: 100}
    assert not set(origins()) & set(origins("dev"))
    assert lines("set.train.en") == [f"{name} {int(line) - 1} e" for name, line in origins()]
    report = read_report("set")
    assert (report["kept"], report["rejected"]) == (320, {"not_sampled": 300})
    assert (report["written"], report["corpora"]["a"]["written"]) == (620, 520)

    expected = origins()
    request.getfixturevalue("tiny_blocks")
    monkeypatch.setattr("corpusclean.run.writing.arranging.SORTED_AT_ONCE", 1500)
    build(corpora, "--split", "dev=20", *options.split(), "-j2", "--no-cache", "--overwrite")
    assert origins() == expected


@pytest.mark.parametrize("weight", ["-1", "nan", "inf", "1e9", "true", '"2"'])
def test_a_weight_that_cannot_be(weight):
    assert "weight" in build([corpus("a", 5, more=f"weight = {weight}")], status=2)
    assert not list(Path().glob("set*"))


@pytest.mark.parametrize("languages", [("de", "fr", "fr"), ("de", "de", "de")])
def test_the_temperature_balances_language_pairs_or_else_corpora(languages):
    corpora = map(corpus, "abc", (900, 36, 64), languages)
    said = build(corpora, "--temperature", 2, "--prompt", "<2{tgt_code}>")
    found = Counter(line.split("\t")[0] for line in lines("set.origin.tsv"))
    is_one = languages[1] == "de"
    assert found == ({"a": 900, "b": 180, "c": 240} if is_one else {"a": 900, "b": 108, "c": 192})
    assert ["en-fr", "100", "10.0%", "3.00", "25.0%"] in map(str.split, said.split("\n")) or is_one


def test_both_directions_follow_their_prompts_limits_and_splits():
    corpora = [corpus("a", 30), corpus("b", 30, "fr")]
    options = ["--both-directions", "--prompt", ">>{tgt_code}<<", "--out-format", "jsonl"]
    write("a.de", Path("a.de").read_text().replace("a 0 de", "a 0 de x"))
    build(corpora, *options, "--split", "dev=4", "--max-len", 4, "--shuffle")
    assert json.loads(lines("set.rejected.jsonl")[0])["side"] == "tgt"
    for split, size in ("dev", 4), ("train", 55):
        rows = list(map(json.loads, lines(f"set.{split}.jsonl")))
        assert all(row["src"].startswith(f">>{row['tgt_lang']}<< ") for row in rows)
        bare = {(row["src"][7:], row["tgt"], row["src_lang"], row["tgt_lang"]) for row in rows}
        assert len(rows) == len(bare) == 2 * size
        assert bare == {(tgt, src, to, from_) for src, tgt, from_, to in bare}
    assert read_report("set")["written"] == 118


@pytest.mark.parametrize("kind", ["tsv", "csv", "jsonl", "parquet"])
def test_both_directions_keep_a_tables_other_columns(kind):
    cli(write("a.tsv", "de\ten\tnote\nja\tyes\tn1\n"), "-o", f"in.{kind}")
    assert cli(f"in.{kind}", "--both-directions", "-o", f"out.{kind}").exit_code == 0
    columns = ["--src-lang-col", "src_lang", "--tgt-lang-col", "tgt_lang"]
    cli(f"out.{kind}", *columns, "-o", "back.tsv")
    assert lines("back.tsv")[1:] == ["ja\tyes\tde\ten\tn1", "yes\tja\ten\tde\tn1"]


def test_documents_are_repeated_and_turned_round_whole():
    write("a.en", "A1\nA2\n\nB1\n"), write("a.de", "a1\na2\n\nb1\n")
    recipe = '[[corpus]]\nname = "a"\nfiles = ["a.en", "a.de"]\nweight = 2\n'
    build([recipe], "--documents", "blank", "--both-directions")
    once = "A1 A2||B1||a1 a2||b1".replace(" ", "|").split("|")
    assert lines("set.src") == [*once, "", *once]


@pytest.mark.parametrize(("per", "dev"), [("corpus", [5, 5, 5]), ("language_pair", [5, 5])])
def test_a_held_out_size_can_count_for_each_group(per, dev):
    corpora = [corpus("a", 300), corpus("b", 10, "fr"), corpus("c", 10, "fr")]
    build(corpora, "--split", "dev=5", "--split-per", per)
    found = sizes("dev")
    assert ([found["a"], found["b"] + found["c"]] if len(dev) == 2 else [*found.values()]) == dev
    said = build(corpora, "--split", "dev=30", "--split-per", per, "--overwrite", status=3)
    assert ("the corpus b" if per == "corpus" else "the language pair en-fr") in said


def test_tags_are_single_pieces_and_each_language_is_spelt_one_way():
    tagged = 'tgt_lang = "deu"\nstage = [{ name = "prompt", template = ">>{tgt_code}<< <BT>" }]'
    vocabulary = '[vocabulary]\nsize = 285\nsymbols = ["@X@"]\nbyte_fallback = true\n'
    common = '[[stage]]\nname = "prompt"\ntemplate = ">>{tgt_code}<<"\n'
    build([vocabulary, common, corpus("a", 200), corpus("b", 3, more=tagged)])
    assert lines("set.en")[-1] == ">>de<< <BT> b 2 e"
    pieces = sentencepiece.SentencePieceProcessor(model_file="set.spm")
    assert {">>de<<", "<BT>", "@X@", "<0xC3>"} <= set(
        pieces.encode(">>de<< <BT> @X@ ü", out_type=str)
    )


def test_a_corpus_can_stay_one_way_and_must_otherwise_name_its_target():
    common = '[[stage]]\nname = "prompt"\ntemplate = ">>{tgt_code}<<"\n'
    tagged = 'train_only = true\nstage = [{ name = "prompt", template = "<BT>" }]\n'
    corpora = [common, corpus("a", 1), corpus("b", 1, more=tagged)]
    assert "corpus b: its prompt" in build(corpora, "--both-directions", status=2)
    build([*corpora, "both_directions = false"], "--both-directions")
    assert lines("set.src") == [">>de<< a 0 e", "<BT> b 0 e", ">>en<< a 0 de"]


def test_a_rebuild_says_which_new_group_has_no_held_out_pair():
    corpora = [corpus("a", 20), corpus("b", 20, "fr")]
    options = ["--split", "dev=2", "--split-per", "language_pair"]
    assert "drawn before" not in build(corpora, *options) + build(corpora, *options)
    assert "drawn before en-nl came" in build([*corpora, corpus("c", 20, "nl")], *options)


@pytest.mark.parametrize("opening", [">>de<<", "<2de>", "Translate this into German:"])
def test_text_that_names_its_direction_is_not_reversed(opening):
    files = write("a.en", f"{opening} Yes\n{opening} No\n"), write("a.de", "Ja\nNein\n")
    result = cli(*files, "--both-directions")
    assert (result.exit_code, repr(opening) in result.stderr) == (2, True)
    assert cli(*files, "--both-directions", "--without", "side_check").exit_code == 0


def test_word_alignments_and_system_turns_are_not_reversed():
    files = write("a.en", "Yes sir\n"), write("a.de", "Ja Herr\n")
    result = cli(*files, "--side-file", write("a.align", "0-0 1-1\n"), "--both-directions")
    assert (result.exit_code, "word alignments" in result.stderr) == (2, True)
    turns = {"system": "Answer in German.", "user": "Yes", "assistant": "Ja"}
    chat = {"messages": [{"role": role, "content": text} for role, text in turns.items()]}
    command = write("b.jsonl", json.dumps(chat)), "--both-directions"
    assert "--system-prompt" in cli(*command).stderr
    assert cli(*command, "--system-prompt", "Translate.").exit_code == 0


def test_held_out_pairs_stay_and_are_counted_when_their_corpus_becomes_train_only():
    options = ["--split", "dev=3", "--split-per", "corpus"]
    build([corpus("a", 20), corpus("b", 20)], *options)
    said = build([corpus("a", 20), corpus("b", 20, more="train_only = true")], *options)
    assert "now train_only: 3;" in said
    assert (read_report("set")["kept"], sizes("dev")) == (40, {"a": 3, "b": 3})


def test_a_corpus_adds_its_test_sets_to_the_recipes():
    write("t1.en", "a 0 e\n"), write("t2.en", "a 1 e\n")
    common = '[[stage]]\nname = "exclude"\ntest_sets = ["t1.en"]\n'
    build([common, corpus("a", 3, more='stage = [{ name = "exclude", test_sets = ["t2.en"] }]')])
    assert lines("set.en") == ["a 2 e"]


def test_the_temperature_goes_by_the_weighted_sizes():
    build([corpus("a", 100, more="weight = 4"), corpus("b", 100, "fr")], "--temperature", "2")
    assert Counter(line[0] for line in lines("set.src")) == {"a": 400, "b": 200}


def test_the_seed_chooses_a_weights_share():
    drawn = []
    for seed in "0", "1", "0":
        build([corpus("a", 100, more="weight = 0.5")], "--seed", seed)
        drawn.append(lines("set.en"))
    assert drawn[0] == drawn[2] != drawn[1]


@pytest.mark.parametrize(
    ("name", "row"), [("tsv", "%s\t%s"), ("csv", "%s,%s"), ("jsonl", '{"src": "%s", "tgt": "%s"}')]
)
def test_a_pipe_is_checked_for_tags_and_left_whole(name, row):
    rows = [(f">>de<< Yes {n}", f"Ja {n}") for n in range(5)]
    write("rows", "".join(row % pair + "\n" for pair in rows))
    command = f"cat rows | corpusclean - --format {name} --out-format text -o set"
    assert b"begin with '>>de<<'" in shell(f"{command} --both-directions").stderr
    assert shell(f"{command} --prompt '<BT>'").returncode == 0
    assert lines("set.src") == [f"<BT> {src}" for src, _ in rows]


@pytest.mark.parametrize(
    ("opening", "prompt"),
    [(">>fr<<", ">>{tgt_code}<<"), ("<BT>", "<BT>"), ("Into German:", "Into {tgt_lang}: {src}")],
)
def test_a_prompt_is_not_written_twice(opening, prompt):
    files = write("a.en", f"{opening} Yes\n{opening} No\n"), write("a.de", "Ja\nNein\n")
    result = cli(*files, "--prompt", prompt)
    assert (result.exit_code, f"begin with '{opening}" in result.stderr) == (2, True)
    assert cli(*files, "--prompt", prompt, "--without", "side_check").exit_code == 0


def test_a_trainer_gets_no_untagged_text_with_two_targets_for_one_source():
    corpora, marian = [corpus("a", 5), corpus("b", 5, "fr")], ["--trainer", "marian"]
    assert "when to put en into de and when into fr" in build(corpora, *marian, status=2)
    build(corpora, *marian, "--prompt", ">>{tgt_code}<<")
    assert "marian reads text, not jsonl" in build(corpora, *marian, "--out-format", "jsonl")
    write("b.en", "".join(f">>fr<< b {n} e\n" for n in range(5)))
    build(corpora, *marian)


def test_a_corpus_of_weight_zero_takes_no_pair_from_another():
    again = '[[corpus]]\nname = "b"\nfiles = ["a.en", "a.de"]\n'
    build([corpus("a", 30, more="weight = 0"), again], "--dedup", "--split", "dev=5")
    assert sizes() == {"b": 25}


def test_the_shares_are_by_language_pair_if_there_are_several():
    build([corpus("a", 30), corpus("b", 10), corpus("c", 10, "fr")], "--temperature", 2)
    mix = read_report("set")["statistics"]["mix"]
    assert {name: entry["pairs"] for name, entry in mix.items()} == {"en-de": 40, "en-fr": 10}
