"""What the score's lexicon, and a sentence encoder if there is one, say of a link."""

from dataclasses import replace

import numpy as np

from corpusclean.alignment import lattice
from corpusclean.alignment.lattice import KINDS, LONGEST_SPAN, ONE_TO_ONE, Band, Links
from corpusclean.alignment.rows import joined
from corpusclean.quality.embedding import embeddings
from corpusclean.quality.lexicon import Lexicon, fingerprints
from corpusclean.quality.text import Kind, Text
from corpusclean.quality.word_links import LEVELS
from corpusclean.quality.words import Words, find
from corpusclean.text.lines import Array, Ints, Lines

WORD_WEIGHT = 0.5  # words are not independent of each other
_EMBEDDING_WEIGHT = 25.0
_USUAL_COSINE = 0.3  # between that of a translation and that of a stranger

_MOST_WORDS = 100  # read of a line. The compiled loop has room for 255
_NODES_AT_ONCE = 4096
_STRANGERS = (-3, 3)  # lines from a partner, that show how often a word is matched by chance
_PRIOR_TRUE, _PRIOR_CHANCE = 2, 4  # lines that the usual counts for, against those with a word
_UNSEEN = -5.0  # for a line whose node is outside the band


class Wording:
    """A word speaks for a link if the other side has its translation, and else against it."""

    def __init__(self, sides: list[Lines]) -> None:
        self._sides, self._words = sides, list(map(_words, sides))
        self._stems = [np.unique(words.stem, return_inverse=True) for words in self._words]
        # How much room for a match by chance each line has.
        self._room = [(w.counts + 2) / (w.counts.mean() + 2) for w in self._words]

    def lexicon(self, pairs: Links) -> Lexicon:
        spans = zip(self._sides, pairs[:2], pairs.spans, strict=True)
        words = [_words(joined(lines, first, first + count - 1)) for lines, first, count in spans]
        _, rows = np.unique(fingerprints(*words), return_index=True)
        src, tgt = (_of_lines(side, rows)[0] for side in words)
        return Lexicon.learn(src, tgt, needs_two_pairs=True)

    def odds(self, band: Band, lexicons: list[Lexicon], pairs: Links) -> Array:
        """Log odds, by kind of link and node. `pairs` are the likely links so far."""
        weights, lines = self._weights(lexicons, pairs), self._clipped(band.src, band.tgt)
        following = band.later(0, 1), band.later(1, 0)
        # By side, number of the other side's lines, and node: what one line's words say.
        totals = np.full((2, LONGEST_SPAN, band.size + 1), _UNSEEN, np.float32)
        start = 0
        while start < band.size:
            stop = band.src.searchsorted(band.src[: start + _NODES_AT_ONCE][-1], "right")
            nodes = slice(start, band.src.searchsorted(band.src[stop - 1] + LONGEST_SPAN))
            for side, (words, at, level) in enumerate(self._matches(lexicons, lines[:, nodes])):
                step = np.minimum(following[side][nodes] - start, len(words.counts))
                misses, gains = weights[side]
                hits, slopes = _sums_by_span(words, at, level, gains, step).T
                rooms = [self._room[1 - side][lines[1 - side, nodes]]]
                while len(rooms) < LONGEST_SPAN:
                    rooms.append(rooms[0] + np.append(rooms[-1], 1)[step])
                sums = misses[lines[side, nodes]] + (hits - slopes * np.log(rooms)).clip(0)
                totals[side, :, start:stop] = sums[:, : stop - start]
            start = stop
        later = [[band.later(n, 0), band.later(0, n)] for n in range(LONGEST_SPAN)]
        odds = np.zeros((len(KINDS), band.size), np.float32)
        for kind, spans in enumerate(KINDS[ONE_TO_ONE:], ONE_TO_ONE):
            for side in 0, 1:
                for line in range(spans[side]):
                    odds[kind] += totals[side, spans[1 - side] - 1].take(later[line][side])
        return odds * np.float32(WORD_WEIGHT)

    def _clipped(self, src: Ints, tgt: Ints) -> Ints:
        return np.array(
            [src.clip(0, len(self._sides[0]) - 1), tgt.clip(0, len(self._sides[1]) - 1)]
        )

    def _matches(self, lexicons: list[Lexicon], lines: Ints) -> list[tuple[Words, Ints, Array]]:
        """For each side of some pairs of lines: its words, their places, and their best links."""
        (src, src_at), (tgt, tgt_at) = map(_of_lines, self._words, lines)
        levels = [copied * np.uint8(LEVELS) for copied in src.shared_with(tgt)]
        for lexicon in lexicons:
            levels = list(map(np.maximum, levels, lexicon.strongest_links(src, tgt)))
        return [(src, src_at, levels[0]), (tgt, tgt_at, levels[1])]

    def _weights(self, lexicons: list[Lexicon], pairs: Links) -> list[tuple[Array, Array]]:
        """By side: what each line scores with no match; and for each word, what a level of a match
        adds, and what the log of the room for a match by chance takes from that."""
        src = np.tile(pairs.src if len(pairs.src) else [0], len(_STRANGERS))
        tgt = np.add.outer(_STRANGERS, pairs.tgt if len(pairs.tgt) else [0]).ravel()
        weights, lines = [], self._clipped(src, tgt)
        for side, (words, at, level) in enumerate(self._matches(lexicons, lines)):
            stems, ids = self._stems[side]
            room = np.repeat(self._room[1 - side][lines[1 - side]], words.counts)
            hits, tries = (
                np.bincount(ids[at], each, len(stems)) for each in (level / LEVELS, room)
            )
            chance = _drawn_to_mean(hits, tries, _PRIOR_CHANCE, 0.02).clip(1e-3, 0.9)
            seen, copies, levels = sum(
                (each.counts[side].take(find(each.stems, stems), 1) for each in lexicons),
                np.zeros((3, len(stems))),
            )
            true = _drawn_to_mean(copies + levels / LEVELS, seen, _PRIOR_TRUE, 0.2)
            beyond_chance = ((true - chance) / (1 - chance)).clip(0, 0.9)
            miss, hit = np.log1p(-beyond_chance), np.log1p(beyond_chance * (1 / chance - 1))
            slope = (
                -np.log1p(-chance) * (1 - chance) / chance * beyond_chance / (chance * np.exp(hit))
            )
            gains = np.column_stack((hit - miss, slope)).astype(np.float32) / LEVELS
            is_read = self._words[side].position < _MOST_WORDS
            weights.append((self._words[side].total(miss[ids] * is_read), gains[ids]))
        return weights


def _drawn_to_mean(hits: Array, tries: Array, prior: float, usual: float) -> Array:
    mean = (hits.sum() + 100 * usual) / (tries.sum() + 100)
    shares: Array = (hits + prior * mean) / (tries + prior)
    return shares


def _sums_by_span(words: Words, places: Ints, level: Array, weights: Array, step: Ints) -> Array:
    """By node, span and weight: the weighted best levels of a line's words, against one line of
    the other side, then two, and so on. `step` leads to the node of the next, or past the last."""
    firsts, sums = np.append(words.first, len(level)), np.empty((len(step), LONGEST_SPAN, 2), "f4")
    if lattice.compiled:
        lattice.compiled.sum_matches(level, places, firsts, step, weights, sums)
        return sums
    same_word = np.repeat(firsts[step] - words.first, words.counts) + np.arange(len(level))
    best, weights = level, weights[places]
    for span in range(LONGEST_SPAN):
        sums[:, span] = np.transpose([words.total(best * weight) for weight in weights.T])
        best = np.maximum(level, np.append(best, np.uint8(0)).take(same_word, mode="clip"))
    return sums


def _words(lines: Lines) -> Words:
    text = Text(lines.tobytes())
    text.kinds[text.where(Kind.DIGIT)] = Kind.LOWER  # a number is the surest word of all
    return Words.of(text)


def _of_lines(words: Words, lines: Ints) -> tuple[Words, Ints]:
    """The stems of these lines, and where each is among all."""
    counts = np.minimum(words.counts[lines], _MOST_WORDS)
    at = np.repeat(words.first[lines] - np.cumsum(counts) + counts, counts)
    at += np.arange(len(at))
    return replace(words, counts=counts, stem=words.stem.take(at)), at


def embedded(name: str, sides: list[Lines]) -> list[Array]:
    """A vector for each line, which is longer for a longer line, so that joined lines add up."""
    found = []
    for lines in sides:
        vectors = embeddings(name, [text.strip() for text in lines.texts])
        vectors -= vectors.sum(0) / (len(vectors) + 10)  # what they have in common is a language
        found.append(vectors * np.sqrt(lines.sizes[:, None], dtype=np.float32))
    return found


def embedding_odds(vectors: list[Array], band: Band) -> Array:
    odds = np.zeros((len(KINDS), band.size), np.float32)
    for start in range(0, band.size, _NODES_AT_ONCE // 4):
        nodes, later = slice(start, start + _NODES_AT_ONCE // 4), np.arange(LONGEST_SPAN)[:, None]
        src, tgt = (
            side.take(lines[nodes] + later, 0, mode="clip").cumsum(0)
            for side, lines in zip(vectors, (band.src, band.tgt), strict=True)
        )
        for spans in src, tgt:
            spans /= np.linalg.norm(spans, axis=2, keepdims=True) + 1e-9
        for kind, counts in enumerate(KINDS[ONE_TO_ONE:], ONE_TO_ONE):
            cosine = np.einsum("ij,ij->i", src[counts[0] - 1], tgt[counts[1] - 1])
            odds[kind, nodes] = _EMBEDDING_WEIGHT * (cosine - _USUAL_COSINE) * counts.mean()
            # Sums of vectors lose some noise, which would favour joining.
            odds[kind, nodes] -= counts.sum() - 2 + 4 * (counts.min() - 1)
    return odds
