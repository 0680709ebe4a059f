import random

import pytest


@pytest.fixture(scope="session")
def invented():
    """Makes corpora in two invented languages that translate word for word."""

    def corpus(size, alphabet="bdfghlmnprtaeiou", word_size=6, space=" "):
        rng = random.Random(0)
        words = [
            (
                "".join(rng.choices("aeioubdgklmnprst", k=5)),
                "".join(rng.choices(alphabet, k=word_size)),
            )
            for _ in range(400)
        ]
        pairs = []
        for _ in range(size):
            src, tgt = zip(*rng.sample(words, rng.randint(6, 14)), strict=True)
            pairs.append((" ".join(src) + ".", space.join(tgt) + "."))
        return pairs

    return corpus
