"""Features in combination, drawn at random, against a plain model. ROUNDS=2000 draws more."""

import os
import random
import re
import shlex
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations, groupby
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from corpusclean.run.executors.scheduler import connect
from tests import plain_model
from tests.drawn_jobs import PROMPTS, TABLES, Job, content, name_of, read_back, text_lines
from tests.helpers import cli, read_rejections, read_report, shell

pytestmark = pytest.mark.usefixtures("folder")
ROUNDS = int(os.environ.get("ROUNDS", 12))
STEM = "out/set"


@pytest.fixture
def clean(monkeypatch):
    """Runs the command, with the corpus cut up in a way of its own each time."""

    def clean(rng, *arguments):
        for name, choices in {
            "files.line_reader.BLOCK_BYTES": [200, 1000, 1 << 20],
            "files.line_reader.BLOCK_LINES": [7, 32, 1 << 14],
            "run.selection._ROWS_PER_PARTITION": [30, 1 << 18],
            "run.writing.arranging.SORTED_AT_ONCE": [1500, 40 << 20],
        }.items():
            monkeypatch.setattr(f"corpusclean.{name}", rng.choice(choices))
        os.makedirs("out", exist_ok=True)
        before = snapshot(".")
        result = cli(*arguments)
        print("corpusclean", *arguments, f"\n{result.stderr}")
        assert snapshot(".") == before
        assert not list(Path().rglob("*partial*"))
        return result

    return clean


@pytest.fixture(scope="module")
def scheduler():
    with connect("local", 2) as client:
        yield client.scheduler.address


def snapshot(folder):
    """The text of each file, wherever its compressed members or row groups end."""
    return {
        path.name: pq.read_table(path) if path.suffix == ".parquet" else content(path)
        for path in Path(folder).iterdir()
        if path.is_file()
    }


def outcome():
    """All that was written, without what tells how the work was done."""
    files = snapshot("out")
    if files.pop("set.lock", None):  # a checksum of Parquet differs with its row groups
        files["held out"] = text_lines(f"{STEM}.lock")[1:]
    if files.pop("set.report.json", None):
        report = read_report(STEM)
        files |= {key: report[key] for key in report.keys() - {"notes", "settings"}}
    return files


def check_outcome_is(expected, *but):
    again = outcome()
    for name in (again.keys() | expected.keys()) - set(but):
        assert again.get(name) == expected.get(name), name


def check_refusal(job, result):
    assert not os.listdir("out")
    if job.mono and job.format != "text":
        assert "--mono" in result.stderr
    else:
        assert job.has_documents
        assert job.format in ("parquet", "tmx", "chat")
        assert "documents" in result.stderr


def judge(job):
    """Take the job's rows through the model, up to the split."""
    prompt_words = len(job.prompt.replace("{src}", "").split()) if job.prompt else 0
    selectors = [stage for stage in job.stages if stage["name"] in ("dedup", "keep_best")]
    order = ["entities", "lowercase", "length", "exclude", "pattern", "score", "dedup"]
    for corpus in job.corpora:
        common = [stage for stage in job.stages if stage not in selectors]
        stages = {stage["name"]: stage for stage in common if stage["name"] not in corpus.without}
        stages |= {stage["name"]: stage for stage in corpus.stages}
        plain_model.fix(corpus.rows)
        for name in filter(stages.get, order):
            plain_model.run(corpus.rows, stages[name], prompt_words)
    for stage in selectors:
        seen = [corpus for corpus in job.corpora if stage["name"] not in corpus.without]
        plain_model.run([row for corpus in seen for row in corpus.rows], stage)
    plain_model.documents(job.rows, job.broken)


def as_written(job, row):
    if not job.prompt:
        return [row.src] if job.mono else [row.src, row.tgt]
    codes = dict(zip(("src_code", "tgt_code"), row.languages, strict=True))
    template = job.prompt if "{src}" in job.prompt else job.prompt + " {src}"
    return [template.format(src=row.src, **codes), row.tgt]


def shards_of(job, split):
    """The rows in each file of a split, by their origins, once their texts have been checked."""
    by_place, shards = {row.place: row for row in job.rows}, []
    files = [path for path in read_report(STEM)["kept_files"] if not split or f".{split}." in path]
    is_sharded = job.shards and split in (None, "train")
    for shard in range(job.shards) if is_sharded else [None]:
        paths = [path for path in files if shard is None or f".{shard:03}." in path]
        texts = read_back(job.format, paths[: 1 + (job.format == "text" and not job.mono)])
        origins = [line.split("\t") for line in text_lines(paths[-1])]
        rows = [by_place[origin[1], int(origin[2])] if any(origin) else None for origin in origins]
        for row, origin, fields in zip(rows, origins, texts, strict=True):
            expected = as_written(job, row) if row else []
            assert fields[: len(expected) or None] == expected
            assert not row or not job.is_recipe or origin[0] == row.corpus
            assert all(text == name_of(row) for text in fields if re.fullmatch(r"\S+:\d+", text))
            if row and job.format in TABLES and len({row.languages for row in kept(job)}) > 1:
                assert tuple(fields[-2:]) == row.languages
        for path in [path for path in paths if path.endswith(".ids")]:
            assert text_lines(path) == [name_of(row) if row else "" for row in rows]
        if job.has_documents:
            names = [text_lines(path) for path in paths if path.endswith(".doc")]
            names += [[{n for n in fields if re.fullmatch(r"d\d+(#\d+)*", n)} for fields in texts]]
            check_boundaries(rows, names[0] if None not in rows else map(bool, rows))
        shards.append(list(filter(None, rows)))
    return shards


def check_boundaries(rows, labels):
    """A reader who starts a document where the label changes must find the model's."""
    found = groupby(zip(labels, rows, strict=True), lambda pair: pair[0])
    expected = groupby(filter(None, rows), document_of)
    found = [members for _, group in found if (members := [row for _, row in group if row])]
    assert found == [list(group) for _, group in expected]


def kept(job):
    return plain_model.alive(job.rows)


def document_of(row):
    return row.document, row.piece


def sides_of(rows):
    return {plain_model.loosely(text) for row in rows for text in (row.src, row.tgt)}


def check_rejections(job):
    by_place = {row.place: row for row in job.rows}
    first_files = {corpus.name: corpus.rows[0].file for corpus in job.corpora if corpus.rows}

    def row_of(entry, prefix=""):
        file = entry.get(f"{prefix}file") or first_files[entry.get(f"{prefix}corpus")]
        return by_place[file, entry[f"{prefix}line"]]

    rejections = read_rejections(STEM)
    # Which pairs are held out is the run's own choice. `check_splits` judges that choice.
    overlapping = [
        row_of(rejection) for rejection in rejections if rejection["reason"] == "held_out_overlap"
    ]
    plain_model.reject(job.rows, "held_out_overlap", overlapping.__contains__)
    plain_model.documents(job.rows, job.broken)
    assert [
        (row_of(rejection).place, rejection["reason"], rejection.get("corpus"))
        for rejection in rejections
    ] == [(row.place, row.reason, row.corpus) for row in job.rows if row.reason]
    for entry in rejections:
        assert (
            entry["reason"] != "duplicate"
            or row_of(entry["detail"], "first_") is row_of(entry).first
        )


def check_counts(job):
    def check(counts, rows):
        reasons = Counter(row.reason for row in rows)
        assert (counts["read"], counts["kept"]) == (len(rows), reasons.pop(None, 0))
        assert counts["rejected"] == reasons

    report = read_report(STEM)
    check(report, job.rows)
    for corpus in job.corpora if job.is_recipe else ():
        check(report["corpora"][corpus.name], corpus.rows)
    for languages in pairs if len(pairs := {row.languages for row in job.rows}) > 1 else ():
        rows = [row for row in job.rows if row.languages == languages]
        check(report["language_pairs"]["-".join(languages)], rows)


def check_order(job, shards):
    rows = [row for shard in shards for row in shard]
    units = [list(group) for _, group in groupby(rows, document_of)]
    assert len(units) == len(set(map(document_of, rows)))
    in_order = sorted(rows, key=job.rows.index)
    if not job.shuffle:
        assert rows == in_order
    elif len(units) > 12:
        assert rows != in_order
    assert all(unit == sorted(unit, key=job.rows.index) for unit in units)
    sizes = list(map(len, shards))
    assert max(sizes) - min(sizes) < 2 * max(map(len, units), default=1)
    return rows


def check_splits(job, splits):
    for one, other in combinations(splits.values(), 2):
        assert sides_of(one).isdisjoint(sides_of(other))
        assert {row.document for row in one}.isdisjoint(row.document for row in other)
    assert read_report(STEM)["statistics"]["splits"] == {n: len(rows) for n, rows in splits.items()}
    assert splits["train"] or not any(splits.values())
    held_out = sides_of(row for name in job.split for row in splits[name])
    for row in job.rows:
        if row.reason == "held_out_overlap" and not job.has_documents:
            # With so few words, those that many held-out lines share may pass for a prompt.
            sides = sides_of([row])
            assert any(text in side or side in text for text in held_out for side in sides)
    for name, size in job.split.items():
        if isinstance(size, int) and kept(job):
            assert len(splits[name]) >= size if job.has_documents else len(splits[name]) == size


def check_failure(job, result):
    """A sound job may fail only if it keeps too little for its split or its shards."""
    assert not snapshot("out")
    assert result.exit_code == 3
    if "the source is in German (de), not fr" in result.stderr:  # as the drawn words are
        assert ("fr", "en") in {row.languages for row in job.rows}
    elif job.split:
        assert re.search("--split|shards", result.stderr)
        assert len(set(map(document_of, kept(job)))) < 60 or len(sides_of(kept(job))) < 60
    else:
        assert f"{len(kept(job))} of {len(job.rows)} pairs were kept" in result.stderr
        assert len(kept(job)) < job.shards


def check_job(rng, clean, elsewhere):
    job = Job(rng)
    arguments = [*job.arguments(), "-o", STEM + job.compression]
    result = clean(rng, *arguments, "--origin", "-j", 1)
    if result.exit_code == 2:
        check_refusal(job, result)
        return
    judge(job)
    if result.exit_code not in (0, 4):
        check_failure(job, result)
    else:
        check_rejections(job)
        check_counts(job)
        assert result.exit_code == (0 if kept(job) else 4)
        names = ["train", *job.split] if job.split else [None]
        splits = {name: check_order(job, shards_of(job, name)) for name in names}
        written = [row for split in splits.values() for row in split]
        assert sorted(written, key=job.rows.index) == kept(job)
        if job.split:
            check_splits(job, splits)

    expected = outcome()
    options = [*elsewhere, *rng.choice([[], ["--no-cache"], ["--cache", "work"]])]
    assert clean(rng, *arguments, "--origin", "--overwrite", *options).exit_code == result.exit_code
    check_outcome_is(expected)
    if job.split and not result.exit_code:  # and with the held-out sets kept
        assert clean(rng, *arguments, "--origin", *options).exit_code == 0
        check_outcome_is(expected, *["set.rejected.jsonl", "statistics"] * job.has_documents)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_job_does_what_the_model_does_with_any_workers(seed, clean):
    check_job(random.Random(seed), clean, ["-j", 3 if seed % 2 else 1])


@pytest.mark.parametrize("seed", range(ROUNDS // 12))
def test_and_on_a_cluster(seed, clean, scheduler):
    check_job(random.Random(-seed - 1), clean, ["--cluster", scheduler])


def mixed_job(rng):
    while not (job := Job(rng)).is_recipe or job.mono or len(job.rows) < 40:
        for path in filter(Path.is_file, Path().iterdir()):
            path.unlink()
    for at, corpus in enumerate(job.corpora):
        weight = rng.choice([1, 1, 0.3, 2, 2.5, 7])
        corpus.mix = {"weight": weight, "train_only": bool(at) and rng.random() < 0.4}
    job.format, job.shards = rng.choice(["text", "jsonl", "chat"]), None
    job.broken = job.broken and "keep"
    job.split = rng.choice([{}, {"dev": 1}, {"dev": "10%", "test": 1}])
    return job


def rows_written(job, split):
    """Each row with its texts, by the origins."""
    by_place = {row.place: row for row in job.rows}
    files = [path for path in read_report(STEM)["kept_files"] if not split or f".{split}." in path]
    texts = read_back(job.format, files[: 1 + (job.format == "text")])
    origins = (line.split("\t") for line in text_lines(files[-1]))
    pairs = zip(origins, texts, strict=True)
    return [(by_place[origin[1], int(origin[2])], fields[:2]) for origin, fields in pairs if fields]


def check_mix(rng, clean, elsewhere):
    job = mixed_job(rng)
    temperature, directions = rng.choice([1, 1, 2, 5]), rng.choice([1, 2])
    if directions == 2:  # the model's limit on length looks one way only
        job.prompt = job.prompt and PROMPTS[0]
        for stages in job.stages, *(corpus.stages for corpus in job.corpora):
            stages[:] = [stage for stage in stages if stage["name"] != "length"]
    options = ["--temperature", temperature, *["--both-directions"] * (directions - 1)]
    options += ["--split-per", rng.choice(["corpus", "language_pair"])] * bool(job.split)
    arguments = [*job.arguments(), "-o", STEM, *options]
    result = clean(rng, *arguments, "-j", 1)
    if result.exit_code:
        assert re.search("--split|nothing was kept|documents", result.stderr)
        return
    judge(job)
    by_place = {(row.corpus, row.line, row.file): row for row in job.rows}
    first_files = {corpus.name: corpus.rows[0].file for corpus in job.corpora if corpus.rows}
    for entry in read_rejections(STEM):
        if entry["reason"] == "held_out_overlap":
            file = entry.get("file") or first_files[entry["corpus"]]
            by_place[entry["corpus"], entry["line"], file].reason = entry["reason"]
    held_out = [pair for name in job.split for pair in rows_written(job, name)]
    training = rows_written(job, "train" if job.split else None)
    for row, texts in held_out + training:
        turned = replace(row, src=row.tgt, tgt=row.src, languages=row.languages[::-1])
        assert texts in [as_written(job, way) for way in (row, turned)[:directions]]
    times, held = Counter(row for row, _ in training), Counter(row for row, _ in held_out)
    corpora = {corpus.name: corpus.mix for corpus in job.corpora}
    assert all(n == directions and not corpora[row.corpus]["train_only"] for row, n in held.items())
    assert sides_of(times).isdisjoint(sides_of(held))
    assert read_report(STEM)["written"] == len(held_out + training)
    weights = {name: mix["weight"] for name, mix in corpora.items()}
    wanted = plain_model.repeats([r for r in kept(job) if r not in held], weights, temperature)
    assert times.keys() <= wanted.keys()
    for _, group in groupby(wanted, document_of):
        first, *others = group
        assert abs(times[first] / directions - wanted[first]) < 1
        assert all(times[row] == times[first] for row in others)
    if not job.has_documents:
        cells = {(row.corpus, row.languages) for row in wanted}
        assert abs(times.total() / directions - sum(wanted.values())) <= len(cells)

    expected = outcome()
    assert clean(rng, *arguments, "--overwrite", "--no-cache", *elsewhere).exit_code == 0
    check_outcome_is(expected)


@pytest.mark.parametrize("seed", range(ROUNDS // 2))
def test_a_mix_is_what_the_model_makes_with_any_workers(seed, clean):
    check_mix(random.Random(f"mix {seed}"), clean, ["-j", 3])


@pytest.mark.parametrize("seed", range(ROUNDS // 12))
@pytest.mark.slow
def test_and_so_is_a_mix_on_a_cluster(seed, clean, scheduler):
    check_mix(random.Random(f"cluster {seed}"), clean, ["--cluster", scheduler])


# What the model does not follow. These are checked for the promises that need none.
OTHER_OPTIONS = [
    ["--preset", "web", "--without=wrong_language"],
    ["--min-score", 0.1],
    ["--keep-best", "70%"],
    ["--dedup-keep", "best"],
    ["--max-ratio-deviation", 1.5],
    ["--min-script", 0.5],
    ["--max-copied", 0.5, "--match-numbers", "--match-placeholders"],
    ["--nfc", "--normalize-punctuation", "--fix-mojibake"],
    ["--replace", "Haus|house", "--replace-with", " "],
    ["--train-vocab", 38],
    ["--train-vocab", 38, "--trainer", "marian", "--max-len", 25],
    ["--train-vocab", 38, "--write", "ids"],
    ["--tokenizer", "chars", "--write", "tokens"],
    ["--max-total-len", 12],
    ["--trainer", "fairseq"],
    ["--keep-newlines"],
    ["--prompt", "{src_lang} to {tgt_lang}:\\n{src}"],
    ["--system-prompt", "Answer in {tgt_lang}."],
    ["--realign"],
    ["--documents", "blank"],
    ["--origin"],
    ["--both-directions"],
    ["--temperature", 3],
    ["--check"],
    ["--scores", "out/scores.jsonl"],
    ["--changes", "out/changes.jsonl.gz"],
    ["--save-score-model", "out/score.model"],
    ["--html", "page/report.html"],
    ["--explain", 2],
]


@pytest.mark.parametrize("seed", range(ROUNDS // 2))
@pytest.mark.slow
def test_any_options_give_one_answer_or_one_line_of_error(seed, clean):
    rng = random.Random(f"other {seed}")
    arguments = Job(rng).arguments()
    os.mkdir("page")
    clean(rng, *arguments, "-o", "page/earlier", "--cache", "work", "-j", 1)
    for options in rng.sample(OTHER_OPTIONS, rng.randint(1, 3)):
        is_new = not any(str(word).startswith("--") and word in arguments for word in options)
        arguments += options * is_new
    result = clean(rng, *arguments, "-o", STEM, "--cache", "work", "-j", 1)
    expected = outcome()
    if result.exit_code in (2, 3):
        assert not expected
        assert re.fullmatch(r"corpusclean: error: .*\n", result.stderr)
        assert not re.search(r"[a-z]Error", result.stderr)
    elif "read" in expected:
        assert expected["read"] == expected["kept"] + len(read_rejections(STEM))
    again = clean(rng, *arguments, "-o", STEM, "--no-cache", "-j", 3, "--overwrite")
    assert (again.exit_code, again.stdout) == (result.exit_code, result.stdout)
    check_outcome_is(expected)


@pytest.mark.parametrize("seed", range(ROUNDS // 6))
@pytest.mark.slow
def test_a_share_moves_no_pair_when_stages_or_corpora_change(seed, clean):
    rng = random.Random(f"share {seed}")
    job, splits_of = Job(rng), defaultdict(set)
    job.split, job.shards, job.format = {"dev": "10%", "test": "20%"}, None, "text"
    for _ in range(2):
        if clean(rng, *job.arguments(), "-o", STEM, "--origin", "--overwrite").exit_code == 0:
            for name in "train", *job.split:
                for origin in filter(None, text_lines(f"{STEM}.{name}.origin.tsv")):
                    splits_of[origin].add(name)
        job.stages, job.corpora = job.stages[1::2], job.corpora[-2:]
    assert all(len(names) == 1 for names in splits_of.values())


@pytest.mark.parametrize("seed", range(ROUNDS // 6))
def test_a_job_that_fills_the_disk_leaves_the_earlier_build(seed, clean):
    rng = random.Random(f"full {seed}")
    arguments = [*map(str, Job(rng).arguments()), "-o", STEM, "--origin"]
    if clean(rng, *arguments).exit_code:
        return
    earlier = snapshot("out")
    kilobytes = rng.randint(0, max(path.stat().st_size for path in Path("out").iterdir()) // 1024)
    options = rng.choice([[], ["--overwrite"], ["--no-cache"], ["--cache", "work"]])
    result = shell(f"ulimit -f {kilobytes}; corpusclean {shlex.join(arguments + options)}")
    if result.returncode:  # or what is too large was kept, and not written again
        assert result.returncode == 3
        assert re.fullmatch(rb"corpusclean: error: .*cannot write .*\n", result.stderr)
        assert snapshot("out") == earlier
    assert clean(rng, *arguments).exit_code == 0
    assert snapshot("out").keys() == earlier.keys()
