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
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product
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
TRANSLATION, LANGUAGE, AGREEMENT, GOOD, UNJUDGED = range(5)  # the first three as in PARTS
UNSPACED = ("zh", "ja", "th", "km", "lo", "my", "bo")


@dataclass
class Corpus:
    kind: str
    languages: tuple[str, str]
    pairs: list[Pair]
    labels: Ints
    """For noise, the part of the score that should find it."""

    @property
    def good(self) -> Mask:
        return self.labels == GOOD

    @property
    def noise(self) -> Mask:
        return self.labels < GOOD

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
    for path in sorted(data.glob("labelled/v[36]/en-*.tsv.gz")):
        rows = [line.split("\t") for line in read_lines(path)]
        random.Random(0).shuffle(rows)  # they come sorted by Bicleaner's score
        known = {"V": GOOD, "F": GOOD, "A": AGREEMENT, "L": LANGUAGE}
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


def mismatched(corpus: Corpus, share: float = 0.1, alike: bool = False) -> Corpus:
    """A share of the pairs swap targets: at random, or with one of about the same length."""
    rng, pairs = np.random.default_rng(list(f"{corpus.languages}{share}".encode())), corpus.pairs
    rows = rng.permutation(len(pairs))[: round(share * len(pairs))].tolist()
    if alike:
        rows.sort(key=lambda row: len(pairs[row][1]) * rng.lognormal(0, 0.2))
    donor = dict(zip(rows, np.roll(rows, 1), strict=True))
    mixed = [(src, pairs[donor.get(row, row)][1]) for row, (src, _) in enumerate(pairs)]
    noise = np.array([new != old for new, old in zip(mixed, pairs, strict=True)])
    return Corpus(corpus.kind, corpus.languages, mixed, np.where(noise, TRANSLATION, corpus.labels))


def damaged(corpus: Corpus, foreign: list[str], share: float = 0.1) -> Corpus:
    """A share of the pairs get one of a crawl's faults. `foreign` is a third translation."""
    rng, pairs, labels = random.Random(corpus.pairs[0][1]), list(corpus.pairs), corpus.labels.copy()
    for row in rng.sample(range(len(pairs)), round(share * len(pairs))):
        src, tgt = pairs[row]
        faults = [(foreign[row], LANGUAGE)]
        if len(src) > 40:
            faults += 2 * [
                (tgt[: len(tgt) * 2 // 5], AGREEMENT),
                (f"{tgt} {pairs[row - 1][1]} {pairs[row - 2][1]}", AGREEMENT),
                (f"{tgt[: len(tgt) // 3]} {src[len(src) // 3 :]}", LANGUAGE),
                (corpus.pairs[row - 1][1], TRANSLATION),
            ]
        tgt, labels[row] = rng.choice(faults)
        pairs[row] = tidy(src, tgt)
    return Corpus(corpus.kind, corpus.languages, pairs, labels)


def training(data: Path) -> Iterator[Corpus]:
    """The judged pairs, and spoiled corpora of many scripts, sizes and lengths of line."""
    yield from judged(data)
    texts = ntrex(data)
    for number, corpus in enumerate(news(data)):
        languages, pairs = corpus.languages, corpus.pairs
        foreign = texts[random.Random(number).choice(sorted(texts.keys() - {*languages}))]
        yield damaged(mismatched(corpus, 0.1, alike=number % 2 == 0), foreign, 0.05)
        if number % 4 == 0:
            yield mismatched(clean("dirty", languages, pairs), 0.6, alike=True)
        for step in (4, 10, 50, 200)[number % 2 :: 2]:
            yield mismatched(clean("small", languages, pairs[::step]), 0.15, alike=number % 3 > 0)
        if number % 3 == 0:
            fives = (zip(*pairs[row : row + 5], strict=True) for row in range(0, len(pairs), 5))
            paragraphs = [tidy(*map(" ".join, five)) for five in fives]
            yield mismatched(clean("small", languages, paragraphs), 0.15, alike=True)
    for corpus in software(data):
        yield mismatched(corpus, 0.15)
        yield mismatched(clean("software", corpus.languages, corpus.pairs[::3]), 0.15)
        for step in 12, 50:
            yield mismatched(clean("small", corpus.languages, corpus.pairs[::step]), 0.15)
    for corpus in word_lists(data):
        yield mismatched(corpus, 0.05)
    yield mismatched(clean("dirty", ("en", "de"), mix(data)[::30]), 0.7, alike=True)
    for step in 11, 41, 100, 400:
        yield mismatched(clean("mix", ("en", "de"), mix(data)[::step]), 0.15, alike=step < 50)
