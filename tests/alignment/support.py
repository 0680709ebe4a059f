import random

from corpusclean.alignment import reader
from corpusclean.formats.input import Input
from corpusclean.inputs.corpus import Corpus
from tests.helpers import write

WINDOW = 2048


def translations(count, seed=0):
    """Two sides of made-up sentences, translated word for word. No two lines are equal."""
    rng = random.Random(seed)
    words = [
        ["".join(rng.choices(letters, k=rng.randint(3, 8))) for letters in ("abdeknrsü", "acehlot")]
        for _ in range(2000)
    ]
    src, tgt = [], []
    for _ in range(count):
        end = rng.choice([".", ".", ".", "?", f" {rng.randrange(2000)}."])
        sentence = zip(*rng.choices(words, k=rng.randint(3, 30)), strict=True)
        for side, half in zip((src, tgt), sentence, strict=True):
            side.append(" ".join(half) + end)
    return src, tgt


def write_sides(src, tgt):
    sides = {"a.de": src, "a.en": tgt}
    return [write(name, "".join(f"{line}\n" for line in side)) for name, side in sides.items()]


def corpus_of(files, **options):
    """The made-up words are in no language."""
    src, tgt = [*files, None][:2]
    return Corpus(src, tgt, Input(without=("side_check",), **options), ("de", "en"))


def chunks_of(corpus):
    return [chunk for each in reader.realigned(corpus.readers) for chunk in each.chunks()]


def realigned(files, **options):
    corpus = corpus_of(files, realign=True, **options)
    return [chunk.parse() for chunk in chunks_of(corpus)]
