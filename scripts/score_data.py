"""The corpora that the quality score is fitted and measured on. None of their text is kept.

- ParaCrawl's human evaluations (paracrawl/human-evaluations). Version 3 was judged by Prompsit
  Language Engineering and Translated, CC BY-SA 4.0; version 6 is from the same repository.
- NTREX-128, by Federmann, Kocmi and Xin, CC BY-SA 4.0, and a mix of public German-English sets.
- Software strings from Mozilla's Pontoon, MPL 2.0.

The judged pairs had all passed Bicleaner, so they hold few unrelated sentences, and they are all
European. The clean corpora, spoiled on purpose, make up for both. There is no real word list among
the data, so stand-ins are drawn from the rest.
"""

import gzip
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise, product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import regex
from xopen import xopen

from corpusclean.text.lines import Ints, Mask

Pair = tuple[str, str]

# Each language is held out with the others of its group.
GROUPS = (
    "bg da es et ga nn km th am fa ckb",
    "cs fi it is lv zh ja ko ar mt",
    "de hr hu pt sv hi ta bo su",
    "el fr lt nb sk lo my vi he sw",
    "nl pl ro sl ru tr tg",
)
# Pairs from two groups, for fitting: languages that share words, and scripts without spaces.
NEIGHBOURS = "es-fr ro-fr es-ro fa-ar th-lo km-lo cs-ru de-fr zh-vi ja-th ko-hi zh-bo ru-zh de-ja"
STRANGER, NEIGHBOUR, FOREIGN, PARTIAL, MISALIGNED, GOOD, UNJUDGED = range(7)  # as in KINDS
UNSPACED = ("zh", "ja", "th", "km", "lo", "my", "bo")


@dataclass
class Corpus:
    kind: str
    languages: tuple[str, str]
    pairs: list[Pair]
    labels: Ints
    """For noise, its kind. What was judged misaligned may be of any kind but foreign."""

    @property
    def good(self) -> Mask:
        return self.labels == GOOD

    @property
    def noise(self) -> Mask:
        return self.labels < GOOD

    def take(self, rows: Ints, kind: str = "") -> "Corpus":
        pairs = [self.pairs[row] for row in rows]
        return Corpus(kind or self.kind, self.languages, pairs, self.labels[rows])

    @property
    def groups(self) -> frozenset[int]:
        return frozenset(
            n for n, group in enumerate(GROUPS) if {*self.languages} & {*group.split()}
        )


def read_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def tidy(src: str, tgt: str) -> Pair:
    return " ".join(src.split()), " ".join(tgt.split())


def clean(kind: str, languages: tuple[str, str], pairs: list[Pair]) -> Corpus:
    return Corpus(kind, languages, pairs, np.full(len(pairs), GOOD))


def judged(data: Path) -> Iterator[Corpus]:
    if not (data / "labelled").is_dir():
        raise SystemExit(f"{data} has no labelled data")
    for path in sorted(data.glob("labelled/v[36]/en-*.tsv.gz")):
        rows = [line.split("\t") for line in read_lines(path)]
        random.Random(0).shuffle(rows)  # they come sorted by Bicleaner's score
        known = {"V": GOOD, "F": GOOD, "A": MISALIGNED, "L": FOREIGN}
        labels = np.array([known.get(row[2], UNJUDGED) for row in rows])
        pairs = [tidy(*row[:2]) for row in rows]
        yield Corpus(path.parent.name, ("en", path.name[3:5]), pairs, labels)


@cache
def ntrex(data: Path) -> dict[str, list[str]]:
    paths = sorted(data.glob("ntrex/ntrex.*.gz"))
    return {path.name.split(".")[1]: read_lines(path) for path in paths}


def news(data: Path) -> Iterator[Corpus]:
    """NTREX: English with each language, and the languages of each group with one another."""
    texts = ntrex(data)
    for tgt in sorted(texts.keys() - {"en"}):
        yield clean("news", ("en", tgt), list(map(tidy, texts["en"], texts[tgt])))
    members = [[language for language in group.split() if language in texts] for group in GROUPS]
    others = [pair for group in members for pair in pairwise([*group, group[0]])]
    for src, tgt in others + [pair.split("-") for pair in NEIGHBOURS.split()]:
        yield clean("news without English", (src, tgt), list(map(tidy, texts[src], texts[tgt])))


def software(data: Path) -> Iterator[Corpus]:
    """Pontoon's distinct pairs, less those that were left in English."""
    for path in sorted(data.glob("tmx/pontoon/*")):
        with xopen(path, "rb") as file:
            units = ElementTree.parse(file).iter("tu")
        pairs = (tidy(*(segment.text or "" for segment in unit.iter("seg"))) for unit in units)
        translated = [pair for pair in pairs if all(pair) and _words(pair[0]) != _words(pair[1])]
        yield clean("software", ("en", path.name.split("_")[0]), list(dict.fromkeys(translated)))


@cache
def mix(data: Path) -> list[Pair]:
    return list(map(tidy, *(read_lines(data / f"mix/mix.{side}.gz") for side in ("en", "de"))))


def word_lists(data: Path) -> Iterator[Corpus]:
    """Stand-ins: the shortest software strings, and words that keep each other's company."""
    for corpus in software(data):
        for most in 1, 2:
            terms = [pair for pair in corpus.pairs if len(pair[0].split()) <= most]
            yield clean("word list", corpus.languages, terms)
    sources = [corpus for corpus in news(data) if corpus.languages[0] not in UNSPACED][:45:2]
    for number, corpus in enumerate([*sources, clean("mix", ("en", "de"), mix(data)[::10])]):
        entries = _dictionary(corpus.pairs, corpus.languages[1])
        rng = random.Random(number)
        if number % 3 == 1:  # a line for each headword, with its senses
            pairs = [(word, rng.choice([", ", "; ", " / "]).join(e)) for word, e in entries.items()]
        else:  # a line for each sense, or for the first only
            pairs = [(word, sense) for word, e in entries.items() for sense in e[: 3 - number % 3]]
        yield clean("word list", corpus.languages, [pair for pair in pairs if pair[0] != pair[1]])


def _words(text: str) -> list[str]:
    return regex.findall(r"[\p{L}\p{M}]+", text.lower())


def _dictionary(pairs: list[Pair], language: str) -> dict[str, list[str]]:
    """For each source word, up to three target words by Dice's coefficient. Many are wrong."""
    piece = rf"(?:\p{{L}}\p{{M}}*){{2,{2 if language in ('zh', 'ja') else 4}}}"
    both, src_lines, tgt_lines = Counter(), Counter(), Counter()
    for src, tgt in pairs:
        left = dict.fromkeys(_words(src)[:20])
        pieces = regex.findall(piece, tgt) if language in UNSPACED else _words(tgt)
        right = dict.fromkeys(pieces[:20])
        src_lines.update(iter(left))
        tgt_lines.update(iter(right))
        both.update(product(left, right))
    dice = {(s, t): 2 * n / (src_lines[s] + tgt_lines[t]) for (s, t), n in both.items() if n > 1}
    entries: dict[str, list[str]] = {}
    for src, tgt in sorted(
        (link for link in dice if dice[link] > 0.25), key=dice.get, reverse=True
    ):
        entries.setdefault(src, []).append(tgt)
    return {word: senses[:3] for word, senses in entries.items()}


def literal(number: int) -> Corpus:
    """Invented words that translate one for one: more regular than even a catalogue is."""
    rng, vocabulary = random.Random(number), (150, 600, 2500)[number % 3]
    words = [
        ["".join(rng.choices(letters, k=rng.randint(2, 9))) for letters in ("aeinorstl", "aiukmpy")]
        for _ in range(vocabulary)
    ]
    weights, stop = [(rank + 5) ** -(number % 2) for rank in range(vocabulary)], "." * (number < 8)
    lines = (rng.choices(words, weights, k=rng.randint(3, 20)) for _ in range(400 + 200 * number))
    pairs = [tuple(" ".join(side) + stop for side in zip(*line, strict=True)) for line in lines]
    return clean("literal", ("en", "xx"), pairs)


def drawn(corpus: Corpus, size: int, seed: int = 0, run: int = 1, kind: str = "") -> Corpus:
    """Some pairs in their order, in runs of so many adjacent ones."""
    starts = np.random.default_rng(seed).permutation(len(corpus.pairs) // run)[: size // run]
    return corpus.take((np.sort(starts)[:, np.newaxis] * run + np.arange(run)).ravel(), kind)


def spoiled(corpus: Corpus, foreign: Sequence[str] = (), **shares: float) -> Corpus:
    """Each share of the pairs gets that fault. `foreign` is a third translation of each."""
    rng = random.Random(f"{corpus.languages}{len(corpus.pairs)}{shares}")
    pairs, labels = list(corpus.pairs), corpus.labels.copy()
    rows = iter(rng.sample(range(len(pairs)), len(pairs)))
    for fault, share in shares.items():
        for row in islice(rows, round(share * len(pairs))):
            src, tgt = corpus.pairs[row]
            near = corpus.pairs[max(row - 8, 0) : row + 9]
            near = [pair for pair in near if pair[0] != src and pair[1] != tgt] or [(src, tgt)]
            if fault == "strangers":
                label, pair = STRANGER, (src, rng.choice(corpus.pairs)[1])
            elif fault == "neighbours":
                label, pair = (
                    NEIGHBOUR,
                    (src, min(near, key=lambda p: abs(len(p[1]) - len(tgt)))[1]),
                )
            elif fault == "shifted":
                label, pair = STRANGER, (src, rng.choice(near)[1])
            elif fault == "halved":
                label, pair = PARTIAL, (src, _opening(tgt, 0.5, corpus.languages[1]))
            elif fault == "cut":
                short = _opening(tgt, rng.uniform(0.3, 0.7), corpus.languages[1])
                stop = tgt[-1:] if rng.random() < 0.3 and not tgt[-1:].isalnum() else ""
                label, pair = PARTIAL, (src, short if short == tgt else short + stop)
            elif fault == "added":
                label, pair = PARTIAL, (src, " ".join(rng.sample([tgt, rng.choice(near)[1]], 2)))
            else:
                mixed = f"{tgt[: len(tgt) // 3]} {src[len(src) // 3 :]}" if len(src) > 40 else src
                third = foreign[row] if foreign else mixed
                label, pair = FOREIGN, (src, rng.choice([third, mixed]))
            if pair != (src, tgt):
                pairs[row], labels[row] = tidy(*pair), label
    return Corpus(corpus.kind, corpus.languages, pairs, labels)


def _opening(text: str, share: float, language: str) -> str:
    space = "" if language in UNSPACED else " "
    words = text.split() if space else text
    return space.join(words[: max(int(len(words) * share), 1)])


def resampled(corpus: Corpus, share: float) -> Corpus:
    """As many of the judged pairs as give this share of noise."""
    good, noise = np.flatnonzero(corpus.good), np.flatnonzero(corpus.noise)
    size = min(len(good) / (1 - share), len(noise) / (share + 1e-9))
    rows = np.r_[good[: round(size * (1 - share))], noise[: round(size * share)]]
    return corpus.take(np.sort(rows), "resampled")


def _faults(rng: random.Random, least: float, most: float) -> dict[str, float]:
    """A mixture that adds up to a share in this range, of which mismatches are mostly the bulk."""
    usual = {"strangers": 0.4, "neighbours": 1, "shifted": 0.2, "halved": 0.15, "cut": 0.25}
    usual |= {"added": 0.2, "mixed": 0.1}
    weights = {fault: rng.gammavariate(weight, 1) + 0.02 for fault, weight in usual.items()}
    scale = rng.uniform(least, most) / sum(weights.values())
    return {f: min(w * scale, 1 if usual[f] > 0.3 else 0.25) for f, w in weights.items()}


def training(data: Path) -> Iterator[Corpus]:
    """The judged pairs, and spoiled corpora of many scripts, sizes and shares of noise."""
    rng, texts = random.Random(0), ntrex(data)
    for number, corpus in enumerate(judged(data)):
        yield corpus
        yield resampled(corpus, (0.3, 0.5, 0.7, 0.9, 0)[number % 5])
        # Sorted, so that neighbours open alike, as those that a sentence aligner confuses do.
        by_text = sorted(range(len(corpus.pairs)), key=corpus.pairs.__getitem__)
        yield spoiled(corpus.take(np.array(by_text), "crawl"), **_faults(rng, 0.2, 0.9))
    for number, corpus in enumerate(news(data)):
        foreign = texts[rng.choice(sorted(texts.keys() - {*corpus.languages}))]
        yield spoiled(corpus, foreign, **_faults(rng, 0.05, 0.2) | {"mixed": 0.02})
        yield spoiled(replace(corpus, kind="dirty"), foreign, **_faults(rng, 0.3, 0.9))
        for size in (700, 200, 40, 10)[number % 2 :: 2]:
            yield spoiled(drawn(corpus, size, number, 5, "small"), **_faults(rng, 0.1, 0.4))
        if number % 3 == 0:
            fives = (zip(*corpus.pairs[row : row + 5], strict=True) for row in range(0, 1995, 5))
            paragraphs = [tidy(*map(" ".join, five)) for five in fives]
            yield spoiled(clean("small", corpus.languages, paragraphs), **_faults(rng, 0.1, 0.3))
    for corpus in software(data):
        for size, most in (20_000, 0.2), (20_000, 0.9), (2000, 0.2), (2000, 0.9), (300, 0.3):
            yield spoiled(drawn(corpus, size), **_faults(rng, most / 2, most))
    for corpus in word_lists(data):
        yield spoiled(corpus, strangers=0.03, neighbours=0.03, added=0.01)
    whole = clean("mix", ("en", "de"), mix(data))
    for number, size in enumerate(2 * (20_000, 10_000, 5000, 2000, 500)):
        faults = _faults(rng, 0.4, 0.9) if number % 2 else _faults(rng, 0.05, 0.3)
        yield spoiled(drawn(whole, size, number + 1, run=(1, 20, 100)[number % 3]), **faults)
    for start in range(4000, 200_000, 20_000):  # one or two domains at a time
        yield spoiled(whole.take(np.arange(start, start + 6000)), **_faults(rng, 0.05, 0.9))
    for number, corpus in enumerate(news(data)):  # so small and so noisy that little is learned
        sizes, share = (500, 1000, 1500), rng.uniform(0.6, 0.97)
        fault = ("strangers", "neighbours", "shifted", "neighbours")[number % 4]
        yield spoiled(drawn(corpus, sizes[number % 3], number, 50, "dirty"), **{fault: share})
    for number in range(12):
        yield spoiled(literal(number), **_faults(rng, 0.05, 0.5))
        yield spoiled(literal(number), **{("strangers", "neighbours")[number // 2 % 2]: 0.9})
