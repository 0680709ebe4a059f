"""What was held out stays held out."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import (
    cli,
    lines,
    read_pairs,
    read_rejections,
    read_report,
    shell,
    succeeds,
    write,
    write_pairs,
)

pytestmark = pytest.mark.usefixtures("folder")


def pairs_of(start, stop):
    return [
        (f"Der {n}. Zug fährt um {n * 7} ab", f"Train {n} leaves at {n * 7} sharp")
        for n in range(start, stop)
    ]


def build(pairs, *options, status=0):
    result = cli(*write_pairs(pairs), "-o", "set", "-j1", *options)
    assert result.exit_code == status, result.stderr
    return result.stderr


def files(pattern="set.*"):
    return {path.name: path.read_bytes() for path in Path().glob(pattern)}


@pytest.mark.parametrize("split", ["dev=20,test=30", "dev=5%,test=10%"])
@pytest.mark.parametrize("options", ["", "--shuffle --origin --prompt <2en>"])
def test_a_rebuild_keeps_the_sets_and_rejects_what_would_leak(split, options):
    options = ["--split", split, *options.split()]
    build(pairs_of(0, 300), *options)
    first = files()
    build(pairs_of(0, 300), *options)
    assert files() == first

    held = [(src.removeprefix("<2en> "), tgt) for src, tgt in read_pairs("set.test")]
    leaks = [(held[3][0], "Another translation"), ("Etwas anderes", f"BERLIN - {held[5][1]} (AP)")]
    said = build([*pairs_of(100, 900), *leaks], *options)
    assert files("set.[dt]e*") == {k: v for k, v in first.items() if k[4:6] in ("de", "te")}
    assert "kept the earlier build's held-out sets" in said
    assert [rejection["detail"] for rejection in read_rejections("set")] == [
        {"split": "test", "file": "set.test.de", "line": 4},
        {"split": "test", "file": "set.test.en", "line": 6},
    ]
    report, sizes = (
        read_report("set"),
        {n: len(lines(f"set.{n}.de")) for n in ("train", "dev", "test")},
    )
    assert (report["statistics"]["splits"], report["written"]) == (sizes, sum(sizes.values()))
    assert not set(lines("set.train.en")) & {*lines("set.dev.en"), *lines("set.test.en")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split dev=21", "--split was dev=20 and is now dev=21"),
        ("--split test=20", "--split was dev=20"),
        ("--split dev=20 --seed 1", "--seed was 0 and is now 1"),
        ("--split dev=20 --both-directions", "--both-directions was not given"),
        ("--split dev=20 --out-format tsv", "would be set.dev.tsv"),
        ("", "set.dev.de is a held-out set"),
    ],
)
def test_other_settings_stop_it_until_it_may_overwrite(options, message):
    build(pairs_of(0, 100), "--split", "dev=20")
    before = files()
    said = build(pairs_of(0, 100), *options.split(), status=2)
    assert (message in said, "--overwrite" in said, files()) == (True, True, before)
    build(pairs_of(0, 100), *options.split(), "--overwrite")
    assert sorted(files()) == sorted(read_report("set")["outputs"])


@pytest.mark.parametrize("name", ["set.dev.en", "set.lock", "set.spm"])
@pytest.mark.parametrize("is_removed", [False, True])
def test_a_missing_or_edited_file_stops_it(name, is_removed):
    options = ["--split", "dev=20", "--train-vocab", 50]
    build(pairs_of(0, 100), *options)
    Path(name).unlink() if is_removed else write(name, Path(name).read_bytes()[:-30])
    assert name in build(pairs_of(0, 100), *options, status=2)


def test_the_vocabulary_is_kept_and_its_coverage_is_told():
    options = ["--split", "dev=20", "--train-vocab", 50, "--trainer", "marian"]
    build(pairs_of(0, 100), *options)
    first = files()
    build(pairs_of(0, 100), *options)
    assert files() == first
    said = build([*pairs_of(0, 200), ("Ölçü ğ", "Ωμέγα")], *options)
    assert files("set.spm") == {"set.spm": first["set.spm"]}
    assert "vocabulary, set.spm; at its lowest it covers 99." in said
    assert "size was 50" in build(pairs_of(0, 200), *options[:3], 51, status=2)


def test_a_pair_beyond_todays_limits_stays_unless_the_trainer_would_crash():
    pairs = [(src + " und" * (n % 2), tgt) for n, (src, tgt) in enumerate(pairs_of(0, 100))]
    build(pairs, "--split", "dev=20")
    dev = read_pairs("set.dev")
    longer = sum(src.endswith("und") for src, _ in dev)
    said = build(pairs, "--split", "dev=20", "--max-len", 7)
    assert f"today's limits would reject: {longer} (too_long {longer})" in said
    assert read_pairs("set.dev") == dev
    assert read_report("set")["kept"] == 20 + len(lines("set.train.de"))
    said = build(pairs, "--split", "dev=20", "--max-len", 8, "--trainer", "fairseq", status=2)
    assert "the trainer would now crash on line" in said


def test_a_test_sentence_in_an_earlier_turn_is_a_leak():
    def chat(*texts):
        roles = ["user", "assistant"] * 2
        return json.dumps(
            {"messages": [{"role": r, "content": t} for r, t in zip(roles, texts, strict=False)]}
        )

    rows = [chat(*pair) for pair in pairs_of(0, 50)]
    cli(write("a.jsonl", "\n".join([*rows, ""])), "-o", "set", "--split", "dev=5")
    src = json.loads(lines("set.dev.jsonl")[0])["messages"][0]["content"]
    write("a.jsonl", "\n".join([*rows, chat(src, "Fine", "Danke", "Thanks"), ""]))
    cli("a.jsonl", "-o", "set", "--split", "dev=5")
    assert [(r["line"], r["detail"]["line"]) for r in read_rejections("set")] == [(51, 1)]


def test_a_set_of_the_last_release_is_adopted():
    shutil.copytree(Path(__file__).parents[1] / "stored" / "built-1.1.0", ".", dirs_exist_ok=True)
    before = files("set.dev.*") | files("set.spm")
    write_pairs(pairs_of(0, 400))
    for _ in range(2):
        result = cli("--config", "build.toml")
        assert result.exit_code == 0, result.stderr
        assert files("set.dev.*") | files("set.spm") == before
        assert not set(lines("set.train.en")) & set(lines("set.dev.en"))
        assert (read_report("set")["kept"], read_report("set")["rejected"]) == (400, {})


def test_held_out_text_is_never_left_in_other_tokens_than_the_training_set():
    build(pairs_of(0, 100), "--split", "dev=20")
    options = ["--split", "dev=20", "--tokenizer", "chars", "--write", "tokens"]
    assert "--write" in build(pairs_of(0, 100), *options, status=2)


def test_an_edited_set_of_the_last_release_is_not_adopted():
    shutil.copytree(Path(__file__).parents[1] / "stored" / "built-1.1.0", ".", dirs_exist_ok=True)
    for name in "set.dev.de", "set.dev.en":
        write(name, "".join(f"{line}\n" for line in lines(name)[1:]))
    result = cli("--config", "build.toml")
    assert (result.exit_code, "was edited" in result.stderr) == (2, True)


def test_a_new_fixer_hides_no_copy_of_a_held_out_side():
    build(pairs_of(0, 50), "--split", "dev=5")
    leak = read_pairs("set.dev")[0][0], "Another translation"
    build([*pairs_of(0, 50), leak], "--split", "dev=5", "--replace", "Zug", "--replace-with", "Bus")
    assert [(r["line"], r["reason"]) for r in read_rejections("set")] == [(51, "held_out_overlap")]


def test_an_earlier_turn_of_a_held_out_chat_stays_out_of_training():
    def write_chats(chats):
        turns = ([*zip(["user", "assistant"] * 2, chat, strict=False)] for chat in chats)
        rows = ({"messages": [{"role": r, "content": text} for r, text in t]} for t in turns)
        write("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    chats = [(*a, *b) for a, b in zip(pairs_of(100, 120), pairs_of(0, 20), strict=True)]
    write_chats(chats)
    cli("a.jsonl", "-o", "set", "--split", "dev=5")
    turn = json.loads(lines("set.dev.jsonl")[0])["messages"][0]["content"]
    write_chats([*chats, (turn, "Another translation")])
    cli("a.jsonl", "-o", "set", "--split", "dev=5")
    assert [(r["line"], r["reason"]) for r in read_rejections("set")] == [(21, "held_out_overlap")]


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "--prompt <2en>"), ("--prompt <2en>", ""), ("--prompt <2en>", "--prompt >>en<<")],
)
def test_held_out_text_is_never_left_in_another_prompt_than_the_training_set(before, after):
    build(pairs_of(0, 100), "--split", "dev=20", *before.split())
    first = files()
    assert "prompt" in build(pairs_of(0, 100), "--split", "dev=20", *after.split(), status=2)
    assert files() == first


def build_recipe(prompts, *options):
    tables = []
    for number, (name, prompt) in enumerate(prompts.items()):
        src, tgt = write_pairs(pairs_of(100 * ord(name), 100 * ord(name) + 90 - number), name)
        stage = f'stage = [{{name = "prompt", template = "{prompt}"}}]'
        tables.append(f'[[corpus]]\nname = "{name}"\nfiles = ["{src}", "{tgt}"]\n{stage}\n')
    recipe = write("build.toml", "format = 2\n" + "".join(tables))
    return cli("--config", recipe, "-o", "set", "--split", "dev=20", "-j1", *options)


def test_corpora_with_prompts_of_their_own_may_come_and_go():
    build_recipe({"a": "<news>", "b": "<law>"})
    dev = files("set.dev.*")
    assert build_recipe({"a": "<news>", "c": "<chat>"}).exit_code == 0
    assert files("set.dev.*") == dev
    assert "corpus a: the prompt" in build_recipe({"a": "<web>"}).stderr


def test_a_kept_vocabulary_must_tell_new_tags_apart():
    build_recipe({"a": "<a>"}, "--train-vocab", 50)
    result = build_recipe({"a": "<a>", "b": "<Zug>"}, "--train-vocab", 50)
    assert (result.exit_code, "before <Zug> was used" in result.stderr) == (0, True)
    result = build_recipe({"a": "<a>", "b": "<Q>", "c": "<X>"}, "--train-vocab", 50)
    assert (result.exit_code, "<Q> and <X> the same ids" in result.stderr) == (2, True)


@pytest.mark.parametrize("options", [[], ["--train-vocab", 50]])
def test_a_broken_document_is_held_out_whole_and_found_again(options):
    pairs = [(src, tgt * (n % 5 != 2)) for n, (src, tgt) in enumerate(pairs_of(0, 200))]
    names = write("a.doc", "".join(f"d{n // 5}\n" for n in range(200)))
    options = [*options, "--split", "dev=40", "--broken-documents", "split"]
    options += ["--side-file", names, "--documents", names]
    build(pairs, *options)
    dev, train = ({n.partition("#")[0] for n in lines(f"set.{s}.doc")} for s in ("dev", "train"))
    assert (len(dev), len(train)) == (10, 30)
    build(pairs, *options)
    assert read_report("set")["rejected"] == {"empty": 40}


def test_jobs_that_share_a_cache_keep_each_others_work():
    def reuses(stem, *options):
        said = cli(f"{stem}.de", f"{stem}.en", "--cache", "work", *options).stderr
        return "reused the corpus" in said

    write_pairs(pairs_of(0, 50), "a")
    write_pairs(pairs_of(50, 99), "b")
    assert [reuses("a"), reuses("b"), reuses("a"), reuses("b")] == [False, False, True, True]
    Path("a.clean.report.json").unlink()
    assert not reuses("b", "--max-len", 50)
    assert len(list(Path("work").glob("work-*"))) == 1


@pytest.mark.parametrize(
    ("options", "lines_in_dev"),
    [
        ("--prompt >>{tgt_code}<<", 40),
        ("--train-vocab 50", 40),
        ("--both-directions --prompt >>{tgt_code}<<", 80),
        ("--out-format tsv --shuffle", 20),
    ],
)
def test_a_copy_of_the_lock_holds_out_the_same_pairs_in_a_new_form(options, lines_in_dev):
    build(pairs_of(0, 100), "--split", "dev=20", "--train-vocab", 45)
    targets = set(lines("set.dev.en"))
    shutil.copy("set.lock", "new.lock")
    arguments = [*write_pairs(pairs_of(0, 400)), "-o", "new", "--split", "dev=20", *options.split()]
    assert "kept the lock's pairs" in succeeds(*arguments).stderr
    written = {
        split: [line for path in Path().glob(f"new.{split}.*") for line in lines(path)]
        for split in ("train", "dev")
    }
    assert len(written["dev"]) == lines_in_dev
    for target in targets:
        assert any(line.endswith(target) for line in written["dev"])
        assert not any(line.endswith(target) for line in written["train"])
    first = files("new.dev.*") | files("new.spm")
    assert "kept the earlier build's held-out sets" in succeeds(*arguments).stderr
    assert files("new.dev.*") | files("new.spm") == first


def test_a_copy_of_the_lock_takes_its_vocabulary_along_and_needs_all_its_pairs():
    options = ["--split", "dev=20", "--train-vocab", 45]
    build(pairs_of(0, 100), *options)
    shutil.copy("set.lock", "new.lock")
    shutil.copy("set.spm", "new.spm")
    lacking = [pair for pair in pairs_of(0, 300) if pair != read_pairs("set.dev")[2]]
    result = cli(*write_pairs(lacking), *options, "-o", "new")
    assert result.exit_code == 2
    assert "1 of the lock's pairs are in no corpus, such as line 3 of" in result.stderr
    result = cli(*write_pairs(pairs_of(0, 300)), *options, "-o", "new", "--reject-pattern", "1")
    assert (result.exit_code, "is now rejected as pattern" in result.stderr) == (2, True)
    succeeds(*write_pairs(pairs_of(0, 300)), *options, "-o", "new")
    assert read_pairs("new.dev") == read_pairs("set.dev")
    assert Path("new.spm").read_bytes() == Path("set.spm").read_bytes()


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("a.de a.en -o s.tsv", "a.en a.de -o s.tsv", "have changed places"),
        ("ids.tsv -o s.tsv", "turned.tsv -o s.tsv", "have changed places"),
        ("a.de a.en -o s.tsv", "a.nl a.en -o s.tsv", "were de-en and are now nl-en"),
        ("a.de a.en -o s.jsonl", "a.de a.en -o s.jsonl --out-format chat", "would be `chat`"),
        ("a.de a.en -o s.jsonl", "a.de a.en -o s.jsonl --src-col x --tgt-col y", "`jsonl x y`"),
        ("a.de a.en -o s.tsv", "ids.tsv -o s.tsv", "were `tsv 1 2` and would be `tsv 2 3`"),
    ],
)
def test_held_out_files_that_a_trainer_would_read_differently_stop_it(first, second, message):
    shutil.copy(write_pairs(pairs_of(0, 100))[0], "a.nl")
    write("ids.tsv", "".join(f"{n}\t{s}\t{t}\n" for n, (s, t) in enumerate(pairs_of(0, 100))))
    write("turned.tsv", "".join(f"{n}\t{t}\t{s}\n" for n, (s, t) in enumerate(pairs_of(0, 100))))
    options = ["--split", "dev=5", "--without", "side_check"]
    succeeds(*first.split(), *options)
    before = files("s.*")
    result = cli(*second.split(), *options)
    assert (result.exit_code, files("s.*")) == (2, before)
    assert message in result.stderr


def test_pairs_that_todays_fixers_would_change_are_counted():
    assert "fixers" not in build(pairs_of(0, 100), "--split", "dev=20")
    assert "fixers" not in build(pairs_of(0, 200), "--split", "dev=20", "--nfc")
    said = build(pairs_of(0, 200), "--split", "dev=20", "--lowercase")
    assert "held-out pairs that today's fixers would write differently: 20;" in said


def test_a_vocabulary_without_the_new_trainers_special_ids_stops_it():
    pairs, options = pairs_of(0, 100), ["--train-vocab", 50, "--max-len", 99, "--trainer"]
    build(pairs, *options, "marian")
    build(pairs, *options, "fairseq")
    said = build(pairs, *options, "hf", status=2)
    assert "set.spm was made for another trainer: id 0 is not <pad>" in said


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("set.*", "set.dev.de is a held-out set"), ("[as]*n", "set.train.de was made from a")],
)
def test_a_pattern_may_not_take_in_an_earlier_build(pattern, message):
    write_pairs(pairs_of(0, 100), "an")
    succeeds("an.de", "an.en", "--split", "dev=5", "-o", "set")
    arguments = [f"{pattern}.de", f"{pattern}.en", "-o", "other"]
    result = cli(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    succeeds(*arguments, "--without", "side_check")


def test_files_that_a_rerun_removes_are_named():
    build(pairs_of(0, 10), "--origin")
    assert "removed set.de, set.en" in build(pairs_of(0, 10), "--origin", "--out-format", "tsv")


def test_a_set_from_a_pipe_is_locked_too():
    command = "corpusclean - --out-src set.de --out-tgt set.en --split dev=5"
    sets = []
    for size in 50, 500:
        rows = "".join(f"{src}\t{tgt}\n" for src, tgt in pairs_of(0, size))
        assert shell(command, input=rows.encode()).returncode == 0
        sets.append(read_pairs("set.dev"))
    assert sets[0] == sets[1]
    assert shell(f"{command} -o -", input=rows.encode()).returncode == 2


def test_a_lock_can_be_copied_beside_a_shared_report():
    options = ["--split", "dev=5", "--report", "report.json"]
    build(pairs_of(0, 50), *options)
    shutil.copy("set.lock", "new.lock")
    succeeds(*write_pairs(pairs_of(0, 500)), *options, "-o", "new")
    assert read_pairs("new.dev") == read_pairs("set.dev")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">>{tgt_code}<<", "<2{tgt_code}>", "the prompt"),
        ('"a.de", "a.en"', '"a.en", "a.de"', "are now en-de"),
    ],
)
def test_a_set_of_the_last_release_is_held_to_its_prompt_and_direction(old, new, message):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "built-1.1.0", ".", dirs_exist_ok=True)
    write_pairs(pairs_of(0, 400))
    result = cli("--config", write("new.toml", Path("build.toml").read_text().replace(old, new)))
    assert result.exit_code == 2
    assert message in result.stderr


def build_corpora(corpora, *options):
    """`corpora` has the files of each, by its name."""
    tables = (f'[[corpus]]\nname = "{name}"\nfiles = {files}\n' for name, files in corpora.items())
    options = "--split", "dev=5", "--split-per", "corpus", "--without", "side_check", *options
    return cli("--config", write("build.toml", "".join(tables)), "-o", "set", *options)


def test_one_language_pair_may_leave_the_mix_but_not_turn_round():
    write_pairs(pairs_of(0, 50), "a")
    shutil.move(write_pairs(pairs_of(50, 100), "b")[0], "b.fr")
    corpora = {"a": ["a.de", "a.en"], "b": ["b.fr", "b.en"]}
    assert build_corpora(corpora, "--out-format", "jsonl").exit_code == 0
    result = build_corpora(corpora | {"b": ["b.en", "b.fr"]}, "--out-format", "jsonl")
    assert (result.exit_code, "are now de-en, en-fr" in result.stderr) == (2, True)
    shutil.copy("b.fr", "b.es")
    assert build_corpora(corpora | {"b": ["b.es", "b.en"]}, "--out-format", "jsonl").exit_code == 0


def test_a_set_in_both_directions_may_be_read_either_way():
    build(pairs_of(0, 50), "--split", "dev=5", "--both-directions")
    dev = files("set.dev.*")
    succeeds("a.en", "a.de", "-o", "set", "--split", "dev=5", "--both-directions")
    assert files("set.dev.*") == dev
    assert set(lines("set.train.src")).isdisjoint(lines("set.dev.src"))


@pytest.mark.parametrize("names", ["ab", "a"])
def test_the_trainer_would_crash_on_a_pair_of_any_corpus_even_one_that_has_gone(names):
    write_pairs(pairs_of(0, 50), "a")
    write_pairs([(f"{src} und so weiter", tgt) for src, tgt in pairs_of(50, 100)], "b")
    corpora = {name: [f"{name}.de", f"{name}.en"] for name in "ab"}
    assert build_corpora(corpora).exit_code == 0
    now = {name: corpora[name] for name in names}
    result = build_corpora(now, "--trainer", "fairseq", "--max-len", 9)
    assert (result.exit_code, "would now crash" in result.stderr) == (2, True)


def test_a_set_can_be_moved_with_its_folder():
    Path("first").mkdir()
    succeeds(*write_pairs(pairs_of(0, 50)), "--split", "dev=5", "-o", "first/set")
    dev = read_pairs(f"{shutil.move('first', 'second')}/set.dev")
    succeeds(*write_pairs(pairs_of(0, 500)), "--split", "dev=5", "-o", "second/set")
    assert read_pairs("second/set.dev") == dev


def test_ids_are_not_written_from_a_vocabulary_for_another_trainer():
    options = ["--train-vocab", 50, "--write", "ids", "--trainer"]
    build(pairs_of(0, 100), *options, "fairseq")
    assert "made for another trainer" in build(pairs_of(0, 100), *options, "sockeye", status=2)


def test_the_shards_of_a_training_set_can_be_read_as_one_corpus():
    build(pairs_of(0, 50), "--split", "dev=5", "--shards", 2)
    succeeds("set.train.*.de", "set.train.*.en", "-o", "joined")
    assert len(read_pairs("joined")) == 45
