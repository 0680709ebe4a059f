"""The page's measurements must predict real runs exactly, when the sample is the whole corpus."""

from dataclasses import dataclass

import pytest
import sentencepiece
from lxml import html

from corpusclean import Filter, Output, Pipeline, Verdict
from corpusclean.stages.filters.length import Length
from tests.helpers import cli, noisy_pairs, read_rejections, write, write_pairs
from tests.page.pages import data_of, page_of
from tests.tokens.support import word_tokenizer

pytestmark = pytest.mark.usefixtures("folder")


def predicted(data, name, setting):
    """The lines that would be rejected, with one limit moved."""
    rejected = {at for at, pair in enumerate(data["pairs"]) if "barred" in pair}
    assert name in [limit["name"] for limit in data["limits"]]
    for limit in data["limits"]:
        if limit["name"] != name:
            rejected |= set(limit["failed"])
            continue
        sign = 1 if limit["isMaximum"] else -1
        values = enumerate(float("nan" if value is None else value) for value in limit["values"])
        rejected |= {at for at, value in values if sign * value > sign * setting}
    return sorted(data["pairs"][at]["line"] for at in rejected)


def assert_predicts(arguments, name, *settings):
    data, outcomes = data_of(page_of(*arguments)), set()
    for setting in settings:
        cli(*arguments, name, setting, "-o", "real")
        real = [rejection["line"] for rejection in read_rejections("real")]
        assert predicted(data, name, setting) == real
        outcomes.add(len(real))
    assert len(outcomes) == len(settings)


@pytest.fixture
def files():
    pairs = noisy_pairs(300)
    pairs += [(src, f"{src} {tgt} 12 34") for src, tgt in pairs[:40]]
    return write_pairs([*pairs, ("ha " * 6 + "gut", "very good indeed")])


@pytest.mark.parametrize(
    ("options", "name", "settings"),
    [
        (["--max-len", 12], "--max-len", (8, 17)),
        (["--max-len", "12:14"], "--max-len", (8, 17)),
        (["--max-len", 12, "--trainer", "marian"], "--max-len", (8, 17)),
        (["--max-len", 25, "--max-total-len", 20], "--max-total-len", (12, 30)),
        (["--max-len", 12, "--prompt", "Say it: {src}"], "--max-len", (8, 17)),
        (["--min-len", 4], "--min-len", (1, 6)),
        ([], "--max-ratio", (1.5, 50)),
        ([], "--max-word-len", (6, 7)),
        (["--max-copied", 0.9], "--max-copied", (0.3, 0.7)),
        (["--max-repeats", 3], "--max-repeats", (2, 9)),
        (["--min-letters", 0.4, "--lowercase"], "--min-letters", (0.9, 0.98)),
        (["--max-ratio-deviation", 2], "--max-ratio-deviation", (1.1, 3)),
        (["--min-score", 0.3], "--min-score", (0.1, 0.8)),
    ],
)
def test_a_moved_limit_rejects_what_a_real_run_does(files, options, name, settings):
    assert_predicts([*files, *options], name, *settings)


def test_subwords_and_unknown_tokens_are_counted_far_from_the_limit(files):
    with open("m.spm", "wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            input=files[1], model_writer=model, vocab_size=60, minloglevel=2
        )
    arguments = [*files, "--tokenizer", "m.spm", "--trainer", "marian"]
    assert_predicts(arguments, "--max-len", 30, 80)
    assert_predicts(arguments, "--max-unk-rate", 0.15, 0.25)


def test_max_len_limits_the_whole_example_of_a_decoder_up_to_its_positions(files, folder):
    pytest.importorskip("tokenizers")
    write("tokenizer.json", word_tokenizer().to_str())
    write("config.json", '{"model_type": "llama", "max_position_embeddings": 34}')
    model = "--tokenizer", f"hf:{folder}", "--trainer", "hf"
    assert_predicts([*files, *model, "--max-len", 20], "--max-len", 12, 28, 99)


def test_a_learned_vocabulary_counts_the_lengths(files):
    data = data_of(page_of(*files, "--train-vocab", 80, "--max-len", 40))
    (limit,) = (limit for limit in data["limits"] if limit["name"] == "--max-len")
    real = [rejection["line"] for rejection in read_rejections("out")]
    assert predicted(data, "--max-len", 40) == real
    assert max(filter(None, limit["values"])) > 60


def test_a_column_of_scores_is_a_limit_even_if_none_was_set():
    rows = "".join(f"{n} a\t{n} b\t{n - 20 if n else 'x'}\n" for n in range(50))
    columns = "--src-col", 1, "--tgt-col", 2, "--score-col", 3
    assert_predicts([write("a.tsv", rows), *columns], "--min-score", -5, 12.5)


def test_a_duplicate_stays_one_whatever_the_limits():
    data = data_of(page_of(*write_pairs([("a", "b")] * 2 + [("c d e", "f")]), "--dedup"))
    assert predicted(data, "--max-len", 2) == [2, 3]


@dataclass
class SecondWord(Filter):
    least: int = 3

    def check(self, batch):
        sizes = [len(text.split()[1]) for text in batch.src.texts]
        yield Verdict("short_second", [n < self.least for n in sizes], "src", sizes, self.least)


def test_a_stage_of_ones_own_is_tuned_and_may_rely_on_those_before_it():
    files = write_pairs([("a", "b c"), ("a bb", "b c"), ("a bbb", "b c"), ("a bbbb", "b c")])
    Pipeline([Length(min_len=2), SecondWord()]).run(*files, output=Output(html="page.html"))
    data = data_of(html.parse("page.html").getroot())
    name = f"{__name__}:SecondWord.least"
    assert [predicted(data, name, least) for least in (1, 4)] == [[1], [1, 2, 3]]
