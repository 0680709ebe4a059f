import random

from corpusclean.alignment.reader import RealignedReader
from corpusclean.formats.input import Input
from tests.helpers import write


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
        for side, own in zip((src, tgt), sentence, strict=True):
            side.append(" ".join(own) + end)
    return src, tgt


def write_sides(src, tgt):
    sides = {"a.de": src, "a.en": tgt}
    return [write(name, "".join(f"{line}\n" for line in side)) for name, side in sides.items()]


def realigned(files, **options):
    reader = RealignedReader(files, Input(**options), ("de", "en"))
    return [chunk.parse() for chunk in reader.chunks()]
