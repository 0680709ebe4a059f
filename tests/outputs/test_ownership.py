"""A run replaces its own files, and never another job's unasked."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from corpusclean import Output, OutputError, Pipeline
from tests.helpers import COMMAND, cli, lines, numbered_pairs, shell, write, write_pairs

PAIRS = numbered_pairs(20)


@pytest.fixture(autouse=True)
def corpora(folder):
    for name in "news", "web":
        os.mkdir(name)
        for part in "12":
            write_pairs(PAIRS, f"{name}/{part}")
    for stem in "a", "b", "train", "dev":
        for path in write_pairs(PAIRS, stem):
            shutil.copy(path, f"{path}.txt")
    write("a.fr", "".join(f"Voici la phrase {number} .\n" for number in range(20)))
    write("a.tsv", "".join(f"{src}\t{tgt}\n" for src, tgt in PAIRS))


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def succeeds(line):
    result = cli(*line.split())
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a.de a.en --split dev=2 -o set", "a.de a.en -o set"),
        ("a.de a.en --split dev=2", "a.de a.en --out-format tsv"),
        ("a.de a.en --split dev=2 -o set", "b.de b.en -o set.dev"),
        ("news/*.de news/*.en", "web/*.de web/*.en"),
        ("train.de.txt train.en.txt", "dev.de.txt dev.en.txt"),
        ("a.en a.de", "a.en a.fr"),
        ("a.en a.de -o out", "a.en a.fr -o out"),
        ("a.en a.de -o out", "b.en b.de --out-src out.en --out-tgt other"),
        ("a.en a.de", "a.tsv"),
        ("news/1.de news/1.en -o ./", "web/1.de web/1.en -o ./"),
        ("a.de a.en --report /dev/null", "a.de a.en"),
    ],
)
@pytest.mark.parametrize("is_old", [False, True])
def test_another_jobs_work_is_replaced_only_on_request(first, second, is_old):
    succeeds(first)
    for path in Path().glob("*.report.json") if is_old else ():  # as 1.0.0 and 1.1.0 wrote them
        path.write_text(json.dumps({**json.loads(path.read_text()), "record": None}))
    before = files()
    result = cli(*second.split())
    assert (result.exit_code, files()) == (2, before)
    assert "with -o" in result.stderr
    assert "--overwrite" in result.stderr
    succeeds(f"{second} --overwrite")
    succeeds(second)


@pytest.mark.parametrize(
    ("runs", "left"),
    [
        (["a.de a.en", "./a.de a.en --max-len 9"], "a.clean.de a.clean.en"),
        (["a.de a.en -o x", "b.de b.en -o x"], "x.de x.en"),
        (["a.de a.en -o x --shards 2 --origin", "b.de b.en -o x"], "x.de x.en"),
        (
            ["a.de a.en -o x", "a.de a.en -o x --split dev=2"],
            "x.dev.de x.dev.en x.train.de x.train.en",
        ),
        (
            ["a.de a.en", "a.de a.en --out-format tsv", "a.de a.en"],
            "a.clean.de a.clean.en a.clean.tsv",
        ),
        (["news/1*.de news/1*.en -o clean", "news/*.de news/*.en"], "clean.de clean.en"),
    ],
)
def test_a_rerun_or_a_named_output_replaces_and_leaves_nothing_stale(runs, left):
    before = set(files())
    for line in runs:
        succeeds(line)
    assert (
        sorted(n for n in set(files()) - before if n.endswith(("de", "en", "tsv"))) == left.split()
    )


def test_the_record_holds_from_another_folder_and_after_a_move(monkeypatch):
    succeeds("news/1.de news/1.en")
    os.rename("news", "moved")
    monkeypatch.chdir("moved")
    succeeds("1.de 1.en")
    assert json.loads(Path("1.clean.report.json").read_text())["record"]["inputs"] == [
        "1.de",
        "1.en",
    ]


def test_what_came_through_a_pipe_is_not_taken_for_the_same_input():
    statuses = [shell("corpusclean -q <(cat a.de) <(cat a.en)").returncode for _ in range(2)]
    assert statuses == [0, 2]


@pytest.mark.parametrize("options", [["-o", "out"], ["-o", "other", "--cache", "work"]])
def test_a_second_run_on_one_stem_or_cache_stops_at_once(options):
    def second(*_):
        result = subprocess.run(
            [*COMMAND, "a.de", "a.en", *options], capture_output=True, text=True
        )
        assert (result.returncode, "another run is using" in result.stderr) == (3, True)
        with pytest.raises(OutputError, match="another run is using out"):
            Pipeline().run("a.de", "a.en", output="out")
        tried.append(options)

    tried = []
    Pipeline().run("a.de", "a.en", output=Output(stem="out", cache="work"), progress=second)
    assert (bool(tried), len(lines("out.de"))) == (True, 20)


@pytest.mark.parametrize("split", ["None", "'dev=2'"])
def test_a_run_that_is_killed_between_two_renames_can_be_run_again(split):
    script = (
        "import os, sys, corpusclean as cc\n"
        "def kill(event, names):\n"
        "    if sys.argv[1:] and event == 'os.rename' and names[1].endswith('rejected.jsonl'):\n"
        "        os.kill(os.getpid(), 9)\n"
        "sys.addaudithook(kill)\n"
        f"cc.Pipeline().run('a.de', 'a.en', output=cc.Output(split={split}))"
    )
    assert shell(f"python {write('job.py', script)} kill; python job.py").returncode == 0
    assert not list(Path().glob(".partial*"))


@pytest.mark.parametrize(("options", "is_synced"), [("", True), ("--no-sync", False)])
def test_outputs_are_synced_through_a_descriptor_that_may_write(options, is_synced, monkeypatch):
    fcntl, synced, fsync = pytest.importorskip("fcntl"), [], os.fsync

    def noting(descriptor):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_RDWR:
            synced.append(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noting)
    succeeds(f"a.de a.en {options}")
    assert {path.stat().st_ino in synced for path in Path().glob("a.clean.*")} == {is_synced}


@pytest.mark.parametrize("options", ["", "--overwrite"])
def test_jobs_that_share_only_a_report_leave_each_other_alone(options):
    succeeds("a.de a.en -o one --split dev=2 --report r.json")
    before = {name: data for name, data in files().items() if name.startswith("one.")}
    succeeds(f"b.de b.en -o two --report r.json {options}")
    assert files().items() >= before.items()


def test_stems_of_one_name_can_write_to_one_folder_at_once():
    def second(*_):
        Pipeline().run("b.de", "b.en", output=Output(stem="web/set", rejected="b.jsonl"))

    write_pairs([*PAIRS, ("", "lost")])
    output = Output(stem="news/set", src="one.de", tgt="one.en")
    assert Pipeline().run("a.de", "a.en", output=output, progress=second).kept == len(
        lines("one.de")
    )


def test_a_report_cannot_have_a_file_in_another_folder_removed():
    succeeds("a.de a.en -o set")
    report = json.loads(Path("set.report.json").read_text())
    report["record"]["kept_files"].append("news/1.de")
    write("set.report.json", json.dumps(report))
    succeeds("a.de a.en -o set --overwrite")
    assert len(lines("news/1.de")) == 20


def test_a_named_pipe_is_never_the_same_input_again():
    os.mkfifo("rows.tsv")
    command = "cat a.tsv > rows.tsv 2>/dev/null & corpusclean rows.tsv"
    assert [shell(command).returncode for _ in range(2)] == [0, 2]


def test_shards_that_an_interrupted_run_did_not_get_to_remove_go_with_the_next(monkeypatch):
    def unlink(path, real=os.unlink, **options):
        if "set.002" in str(path):
            raise KeyboardInterrupt
        real(path, **options)

    assert cli("a.de", "a.en", "-o", "set", "--shards", 3).exit_code == 0
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", unlink)
        assert cli("a.de", "a.en", "-o", "set", "--shards", 2).exit_code == 130
    assert cli("a.de", "a.en", "-o", "set", "--shards", 2).exit_code == 0
    assert not list(Path().glob("set.002.*"))
