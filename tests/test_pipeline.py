import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import corpusclean
from corpusclean import Filter, Fixer, Length, Output, Pipeline, Rejection, Verdict
from tests.helpers import SAMPLE, numbered_pairs, read_pairs, read_rejections, shell, write_pairs
from tests.inputs.sentences import sides


def no_digits(src, tgt):
    return not any(map(str.isdigit, src + tgt))


@dataclass
class FewChars(Filter):
    least: int = 3

    def check(self, batch):
        yield Verdict("few_chars", batch.src.chars < self.least, "src", batch.src.chars, self.least)


class Replace(Fixer):
    def __init__(self, new):
        self.new = new

    def fix(self, lines, side):
        return lines.rewrite(lambda text: text.replace("X", self.new))


def test_stream_gives_pairs_rejections_and_report(capfd):
    stream = Pipeline([FewChars(), no_digits]).stream(
        [("gut\nso", "good"), ("äö", "x"), ("Nr 1", "no 1"), (None, "x"), ("\ud800", "x")]
    )
    assert list(stream) == [("gut so", "good")]
    assert stream.rejections[:2] == [
        Rejection(2, "few_chars", "src", 2, 3, "äö", "x"),
        Rejection(3, "no_digits", "both", None, None, "Nr 1", "no 1"),
    ]
    assert [rejection.reason for rejection in stream.rejections[2:]] == ["empty", "invalid_utf8"]
    assert (stream.report.read, stream.report.kept) == (5, 1)
    assert capfd.readouterr() == ("", "")


def test_stream_is_lazy():
    endless = ((f"Satz {number}", f"sentence {number}") for number in itertools.count())
    assert next(Pipeline().stream(endless)) == ("Satz 0", "sentence 0")


def test_on_reject_takes_the_rejections():
    taken = []
    stream = Pipeline().stream([("a", "")], on_reject=taken.append)
    assert (list(stream), stream.rejections, len(taken)) == ([], [], 1)


@pytest.mark.parametrize("bad", ["ab", {"de": "a", "en": "b"}, ("a",), ("a", 1), (b"a", b"b"), 5])
def test_stream_names_a_pair_that_is_not_two_strings(bad):
    with pytest.raises(corpusclean.InputError, match="pair 2 is not two strings"):
        list(Pipeline().stream([("a", "b"), bad]))


@pytest.mark.parametrize(
    ("new", "result"),
    [("\n", "a b"), ("  \xa0", "a b"), ("\0", "control_char"), ("\ud800", "invalid_utf8")],
)
def test_a_fixer_cannot_break_the_output(new, result):
    stream = Pipeline([Replace(new)]).stream([("aXb", "c")])
    assert [src for src, _ in stream] + [r.reason for r in stream.rejections] == [result]


def test_a_line_that_a_fixer_empties_is_empty_and_is_reported_as_read():
    stream = Pipeline([Replace("")]).stream([("X X", "c")])
    assert list(stream) == []
    assert stream.rejections == [Rejection(1, "empty", "src", None, None, "X X", "c")]


def test_rejection_file_holds_what_the_stream_gives(folder):
    pairs = [('say "a\\b"\u2028', ""), ("a b c", "d e f"), ("a\x01", "b")]
    pipeline = Pipeline([Length(max_len=2)])
    pipeline.run(*write_pairs(pairs))
    stream = pipeline.stream(pairs)
    assert list(stream) == []
    assert read_rejections() == [rejection.to_dict() for rejection in stream.rejections]
    assert read_rejections()[1]["side"] == "both"
    assert len(Path("a.clean.rejected.jsonl").read_text("utf-8").splitlines()) == 3


def test_run_returns_the_report_that_it_writes(folder):
    report = Pipeline().run(*map(Path, SAMPLE), output=folder / "out")
    written = json.loads((folder / "out.report.json").read_bytes())
    assert (written["format"], written["read"], written["kept"]) == (1, report.read, report.kept)
    assert written["rejected"] == dict.fromkeys(
        ["control_char", "empty", "invalid_utf8", "long_word", "ratio", "too_long"], 1
    )
    assert written["fixed"] == {"whitespace": 2}


def test_signature_follows_the_settings(folder):
    files = write_pairs(numbered_pairs(2))
    runs = [
        Pipeline().run(*files),
        Pipeline([Length(max_len=9)]).run(*files),
        Pipeline().run(*files, input=corpusclean.Input(encoding="cp1252")),
        Pipeline().run(*files, jobs=2, output=Output(stem="b")),
    ]
    assert len({report.signature for report in runs}) == 3
    assert runs[0].signature == runs[-1].signature


def fragile(src, tgt):
    return 1 // ("70" not in src)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_stage_that_raises_is_named_and_leaves_nothing(folder, tiny_blocks, jobs):
    with pytest.raises(corpusclean.StageError, match=r"fragile failed within lines.*ZeroDivision"):
        Pipeline([fragile]).run(*write_pairs(numbered_pairs(100)), jobs=jobs)
    assert sorted(path.name for path in folder.iterdir()) == ["a.de", "a.en"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Length(max_len="80"),
        lambda: Length(max_len=0),
        lambda: Length(min_len=5, max_len=4),
        lambda: Length(max_len=(1, 2, 3)),
        lambda: corpusclean.Ratio(float("nan")),
        lambda: corpusclean.Dedup(by="source"),
        lambda: Pipeline([Length]),
        lambda: Pipeline(["length"]),
    ],
)
def test_wrong_settings_are_refused_at_once(make):
    with pytest.raises(corpusclean.SettingsError):
        make()


def test_spawned_workers_give_the_same_output(folder):
    pairs = numbered_pairs(80_000)
    write_pairs(pairs + pairs[:5])
    Path("script.py").write_text(
        "import multiprocessing, corpusclean as cc\n"
        "def odd(src, tgt): return int(src.split()[3]) % 2\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.set_start_method('spawn')\n"
        "    cc.Pipeline([odd, cc.Dedup()]).run('a.de', 'a.en', jobs=2)\n"
        "    try: cc.Pipeline([lambda s, t: True]).run('a.de', 'a.en', jobs=2)\n"
        "    except cc.SettingsError as error: print(error)\n"
    )
    result = shell("python script.py")
    assert b"define it at the top level" in result.stdout, result.stderr
    assert read_pairs() == pairs[1::2]


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("stages", [[], [corpusclean.Dedup()]])
def test_reading_stays_a_few_batches_ahead(tiny_blocks, stages, jobs):
    read = itertools.count()
    stream = Pipeline(stages).stream(((f"Satz {n}", "sentence") for n in read), jobs=jobs)
    assert len(list(itertools.islice(stream, 2000))) == 2000
    assert next(read) < 12_500  # a slip shows only some thousand lines on


def test_a_function_that_returns_a_number_is_told_what_to_return():
    with pytest.raises(corpusclean.StageError, match="must return True to keep"):
        list(Pipeline([lambda src, tgt: 0.2]).stream([("a", "b")]))


def test_two_stages_of_a_kind_have_their_own_statistics():
    stream = Pipeline([Length(max_len=3), Length(max_len=1)]).stream(
        [("a b c d", "x"), ("a b", "x")]
    )
    list(stream)
    first, second = (stream.report.statistics[key]["src"] for key in ("lengths", "lengths_2"))
    assert (first["max_len"], len(first["histogram"])) == (3, 2)
    assert (second["max_len"], len(second["histogram"])) == (1, 1)


def test_a_subclass_replaces_the_presets_stage_at_its_place():
    class Longer(Length):
        pass

    names = [stage.name for stage in corpusclean.preset("web", Longer(max_len=5000))]
    assert names == [stage.name.replace("length", "longer") for stage in corpusclean.preset("web")]


def test_a_stream_is_held_to_its_languages_like_a_file():
    pipeline, swapped = Pipeline([], src_lang="de", tgt_lang="en"), sides("en", "de", 100)
    with pytest.raises(corpusclean.InputError, match="sides are swapped"):
        list(pipeline.stream(swapped))
    unchecked = corpusclean.Input(without=["side_check"])
    assert list(pipeline.stream(swapped, input=unchecked)) == swapped
    with pytest.raises(corpusclean.InputError, match="around line"):
        list(pipeline.stream(sides("de", "en", 1200) + sides("fr", "en", 1500)))
