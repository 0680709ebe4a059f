"""The index of held-out text, which `--exclude` and the split both ask."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from corpusclean.batch import Batch
from corpusclean.leaks.letters import ANCHOR_BITS, ANCHOR_SIZES, Letters, Sieve
from corpusclean.leaks.paragraphs import parts_of
from corpusclean.leaks.prompts import without_prompts, without_tags
from corpusclean.ledger import SIDES, Side
from corpusclean.text.fingerprints import hashes, loose_fingerprints
from corpusclean.text.lines import Array, Ints, Lines, Mask, concatenate
from corpusclean.text.scans import AnyOf
from corpusclean.text.turns import OTHER_TURNS, texts_of_packed
from corpusclean.text.unicode_forms import normalized

NO_MATCH = -1
Numbered = tuple[Lines, Ints]
"""Lines, and for each a number from 0 to 2**32 - 1."""

# An entry is two words. The first has a text's anchor, its size and 24 bits of its hash. The second
# has 31 more, a bit that is set if the text counts only as a whole line, and its line's number.
_HASH_BITS, _ANCHOR_SHIFT = 24, 64 - ANCHOR_BITS
_LONG = (1 << _ANCHOR_SHIFT - _HASH_BITS) - 1  # this size and all above it count only whole
_ONLY_WHOLE, _NUMBER = 1 << 32, (1 << 32) - 1
# What of a reading is sought inside longer lines.
_NOTHING, _THE_LINE, _ALL_PARTS = range(3)
_MAY_BE_A_BREAK = AnyOf("\\፡")
_BYTES_AT_ONCE, _ENTRIES_AT_ONCE = 1 << 17, 1 << 16


class HeldOutText:
    """Finds held-out lines, and their sentences, as lines of a corpus or inside its lines.

    Prompts are told by what the lines of one batch share. `fix` takes text through the fixers.
    """

    def __init__(
        self, batches: Iterable[Numbered], fix: Callable[[Batch], Batch] = Batch.survivors
    ) -> None:
        self._without_letters: dict[str, int] = {}
        # The table grows in place and is sorted in place, so it is never held twice.
        table, self._sieve = bytearray(b"\xff" * 16), Sieve(0)  # no search passes that entry
        for batch in batches:
            lines, numbers, sought = _readings(*batch, fix)
            cuts = np.flatnonzero(np.diff(np.cumsum(lines.sizes) // _BYTES_AT_ONCE)) + 1
            for rows in np.split(np.arange(len(lines)), cuts) if len(lines) else ():
                table += self._entries(lines.take(rows), numbers[rows], sought[rows])
        np.frombuffer(table, "S16").sort()
        entries = np.frombuffer(table, np.uint64).reshape(-1, 2)
        self._table = entries.byteswap(inplace=True) if sys.byteorder == "little" else entries
        self._sieve = Sieve(len(entries))
        for start in range(0, len(entries), _ENTRIES_AT_ONCE):
            self._sieve.add(entries[start : start + _ENTRIES_AT_ONCE, 0] >> _ANCHOR_SHIFT)

    def matches(self, batch: Batch) -> Iterator[tuple[Side, Ints]]:
        """What `find` gives for each side; and as "both", for the other turns of chats."""
        yield from zip(SIDES, map(self.find, batch.sides), strict=True)
        turns, rows = _turns(batch, "system", OTHER_TURNS)
        if len(rows):
            yield "both", _lowest(len(batch), rows, self.find(turns))

    def find(self, lines: Lines) -> Ints:
        """For each line, the number of a held-out line that it matches, or `NO_MATCH`."""
        letters = Letters(lines, self._sieve)
        anchors = letters.anchors(letters.word_starts)
        is_possible = self._sieve.may_have(anchors)
        starts, anchors = letters.word_starts[np.nonzero(is_possible)[1]], anchors[is_possible]
        rows = letters.ends.searchsorted(starts)

        found, sizes = np.full(len(lines), NO_MATCH), letters.ends - letters.starts
        is_asked = sizes < min(ANCHOR_SIZES)
        is_asked[rows[starts == letters.starts[rows]]] = True
        found[is_asked] = self._look_up(letters, letters.starts[is_asked], sizes[is_asked], True)
        for row, text in _without_letters(lines, letters) if self._without_letters else ():
            found[row] = self._without_letters.get(text, NO_MATCH)

        # Each round tries, at every start, the next size that a text with its anchor has.
        keys, firsts = anchors << _ANCHOR_SHIFT, self._table[:, 0]
        while len(keys):
            next_keys = firsts[firsts.searchsorted(keys)]
            sizes = (next_keys >> _HASH_BITS & _LONG).view(np.int64)
            goes_on = ((next_keys ^ keys) >> _ANCHOR_SHIFT == 0) & (found[rows] == NO_MATCH)
            goes_on &= (sizes < _LONG) & (starts + sizes <= letters.ends[rows])
            starts, sizes, rows = starts[goes_on], sizes[goes_on], rows[goes_on]
            keys = (next_keys[goes_on] | (1 << _HASH_BITS) - 1) + 1
            if (fits := letters.is_edge[starts + sizes]).any():
                numbers = self._look_up(letters, starts[fits], sizes[fits], False)
                found = np.maximum(found, _lowest(len(lines), rows[fits], numbers))

        bare = without_tags(lines)
        if (is_tagged := (bare.index != lines.index) & (found == NO_MATCH)).any():
            found[is_tagged] = self.find(Lines.of_block(bare.take(is_tagged).toblock()))
        return found

    def _look_up(self, letters: Letters, starts: Ints, sizes: Ints, is_whole: bool) -> Ints:
        (keys, rests), (firsts, seconds) = _keys(letters, starts, sizes), self._table.T
        at = firsts.searchsorted(keys)
        while (is_behind := (firsts[at] == keys) & (seconds[at] < rests)).any():
            at += is_behind
        is_found = (firsts[at] == keys) & (seconds[at] ^ rests <= _NUMBER + is_whole * _ONLY_WHOLE)
        return np.where(is_found, (seconds[at] & _NUMBER).view(np.int64), NO_MATCH)

    def _entries(self, lines: Lines, numbers: Ints, sought: Array) -> bytes:
        letters = Letters(lines, self._sieve)
        for row, text in _without_letters(lines, letters):
            self._without_letters.setdefault(text, int(numbers[row]))
        parts = zip(*parts_of(letters.marked), strict=True)
        starts, stops, is_distinctive, is_line = map(np.concatenate, parts)
        rows = letters.ends.searchsorted(starts)
        is_sought = is_distinctive & (sought[rows] >= np.where(is_line, _THE_LINE, _ALL_PARTS))
        keys, rests = _keys(letters, starts, stops - starts)
        rests |= (numbers[rows] + ~is_sought * _ONLY_WHOLE).astype(np.uint64)
        return np.stack([keys, rests], 1).astype(">u8").tobytes()


def texts_of(batch: Batch, numbers: Ints) -> Iterator[Numbered]:
    """The text of held-out pairs."""
    yield from ((lines, numbers) for lines in batch.sides)
    turns, rows = _particular_turns(batch)
    yield turns, numbers[rows]


def other_turns(batch: Batch) -> list[list[str]]:
    """For each pair, the rest of its chat that is held out with it."""
    found: list[list[str]] = [[] for _ in range(len(batch))]
    turns, rows = _particular_turns(batch)
    for row, text in zip(rows.tolist(), turns.texts, strict=True):
        found[row].append(text)
    return found


def _particular_turns(batch: Batch) -> tuple[Lines, Ints]:
    """A turn that most of the chats have is part of their prompt, and is left out."""
    turns, rows = _turns(batch, OTHER_TURNS)
    is_text = ~is_standing(turns, len(set(rows.tolist())))
    return turns.take(is_text), rows[is_text]


def is_standing(lines: Lines, rows: int) -> Mask:
    """Which lines over half of that many rows repeat."""
    counts = Counter(lines.texts)
    return np.array([counts[text] > max(rows / 2, 1) for text in lines.texts], np.bool_)


def _keys(letters: Letters, starts: Ints, sizes: Ints) -> tuple[Array, Array]:
    """The two words of each span's entry, without what is said of its line."""
    widest = np.searchsorted(ANCHOR_SIZES, sizes, "right")
    anchors = np.choose(widest, [np.uint64(0), *letters.anchors(starts)])
    high, low = hashes(letters.bytes.data, starts, sizes).T
    keys = anchors << _ANCHOR_SHIFT | sizes.clip(max=_LONG).view(np.uint64) << _HASH_BITS
    return keys | high >> 64 - _HASH_BITS, low >> 33 << 33


def _lowest(count: int, rows: Ints, numbers: Ints) -> Ints:
    lowest = np.full(count, NO_MATCH)
    np.minimum.at(lowest.view(np.uint64), rows, numbers.view(np.uint64))
    return lowest


def _without_letters(lines: Lines, letters: Letters) -> Iterator[tuple[int, str]]:
    """Such lines are compared by their signs, as otherwise all would be equal."""
    rows = np.flatnonzero(letters.starts == letters.ends)
    for row, text in zip(rows.tolist(), lines.take(rows).texts, strict=True):
        if signs := "".join(normalized("NFKC", text).replace("\ufeff", "").split()):
            yield row, signs


def _turns(batch: Batch, *fields: str) -> Numbered:
    """Each turn in these fields, with its pair's place in the batch."""
    turns: list[tuple[int, str]] = []
    for field in fields:
        if (lines := batch.field(field)) is not None:
            rows = np.flatnonzero(lines.sizes)
            for row, text in zip(rows.tolist(), lines.take(rows).texts, strict=True):
                texts = texts_of_packed(text) if field == OTHER_TURNS else [text]
                turns += ((row, turn) for turn in texts)
    places = np.array([row for row, _ in turns], np.int64)
    return Lines.of_texts([text for _, text in turns]), places


def _readings(
    lines: Lines, numbers: Ints, fix: Callable[[Batch], Batch]
) -> tuple[Lines, Ints, Array]:
    """The lines, and then the other forms in which a corpus may have them."""
    bare, barest = without_prompts(lines)
    has_prompt, may_have = bare.index != lines.index, barest.index != bare.index
    sought = [np.where(has_prompt, _THE_LINE, _ALL_PARTS)]
    sought += [np.full(has_prompt.sum(), _ALL_PARTS), np.full(may_have.sum(), _NOTHING)]
    lines = concatenate([lines, bare.take(has_prompt), barest.take(may_have)])
    numbers = np.concatenate([numbers, numbers[has_prompt], numbers[may_have]])

    # WMT writes a line break as \n, and two Ethiopic word spaces are a full stop.
    may_have = lines.measure(_MAY_BE_A_BREAK)
    unescaped = lines.rewrite(lambda text: text.replace("\\n", "\r").replace("፡፡", "።"), may_have)
    at = np.flatnonzero(unescaped.index != lines.index)
    forms = [(lines, np.arange(len(lines))), (unescaped.take(at), at)]
    # A test set that was held out of a crawl has the crawl's faults, which the corpus has lost.
    fixed = fix(Batch.of_lines(lines, lines))
    for side in fixed.sides:
        changed = side.index != lines.index[fixed.rows]
        after, at = side.take(changed), fixed.rows[changed]
        is_new = (loose_fingerprints(after) != loose_fingerprints(lines.take(at))).any(1)
        forms.append((after.take(is_new), at[is_new]))
    rows = np.concatenate([rows for _, rows in forms])
    return concatenate([form for form, _ in forms]), numbers[rows], np.concatenate(sought)[rows]
