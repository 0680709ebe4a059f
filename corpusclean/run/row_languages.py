"""Sorts rows into language pairs, for a run that has more than one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from corpusclean.batch import Batch, grouped
from corpusclean.errors import InputError
from corpusclean.formats.base import Reader
from corpusclean.formats.spec import Languages
from corpusclean.language.tags import language_of, standard_tag
from corpusclean.ledger import LANGUAGE_FIELDS, SIDES, TAG_FIELDS, Finding
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Ints, Lines

MOST_LANGUAGE_PAIRS = 50_000


class _Spelling(NamedTuple):
    text: str
    tag: str | None
    is_unknown: bool = False  # a side that no row names is not; it just has no tag


def pair_name(languages: Languages) -> str:
    """`de-en`, however the two were spelt."""
    return "-".join(standard_tag(tag) if tag else "?" for tag in languages)


@dataclass(frozen=True)
class RowLanguages:
    """A step that marks each row with its language pair, and rejects one that names no language."""

    default: Languages  # for a row that leaves its own blank

    def __call__(self, batch: Batch) -> Batch:
        ledger = batch.ledger
        (sources, src), (targets, tgt) = (self._spellings(batch, side) for side in (0, 1))
        distinct, pair_of_row = np.unique(src * len(targets) + tgt, return_inverse=True)
        marks, findings = [], {}
        for number, both in enumerate(distinct.tolist()):
            spelt = sources[both // len(targets)], targets[both % len(targets)]
            name = pair_name((spelt[0].tag, spelt[1].tag))
            marks.append(xxh3_64_intdigest(name.encode()))
            ledger.language_pairs[marks[-1]] = name
            if unknown := [side for side in (0, 1) if spelt[side].is_unknown]:
                side = SIDES[unknown[0]] if len(unknown) == 1 else "both"
                detail = {"language": spelt[unknown[0]].text[:100]}
                findings[number] = Finding("unknown_language", side, detail=detail)
        ledger.marks["language_pair"] = np.array(marks, np.uint64)[pair_of_row]
        rows = batch.rows[np.isin(pair_of_row[batch.rows], list(findings))].tolist()
        ledger.reject_each({row: findings[pair_of_row[row]] for row in rows})
        return batch.survivors()

    def _spellings(self, batch: Batch, side: int) -> tuple[list[_Spelling], Ints]:
        """The distinct ways in which a side's language is written, and each row's."""
        ledger, default = batch.ledger, self.default[side]
        if (cells := ledger.fields.get(LANGUAGE_FIELDS[side])) is None:
            spellings, index = [_Spelling(default or "", default)], np.zeros(len(ledger), np.int64)
        else:
            hashes = exact_fingerprints(cells)[:, 0]
            _, firsts, index = np.unique(hashes, return_index=True, return_inverse=True)
            spellings = [_spelling(text.strip(), default) for text in cells.take(firsts).texts]
        for role, texts in (
            (LANGUAGE_FIELDS[side], [spelt.text for spelt in spellings]),
            (TAG_FIELDS[side], [spelt.tag or "" for spelt in spellings]),
        ):
            ledger.fields[role] = Lines.of_texts(texts).take(index)
        return spellings, index


def _spelling(text: str, default: str | None) -> _Spelling:
    if default and text in ("", default):  # the user's own word for it, whatever that is
        return _Spelling(default, default)
    tag = language_of(text)
    if tag and standard_tag(tag).startswith("x-"):  # only shaped like one, as `foo_Barr` is
        tag = None
    return _Spelling(text, tag, is_unknown=not tag)


def by_language_pair(batch: Batch) -> dict[int, Ints]:
    """Each language pair's mark, and where its pairs are. Without marks, all are under 0."""
    if (marks := batch.mark("language_pair")) is None or not len(batch):
        return {0: np.arange(len(batch))} if len(batch) else {}
    if len(groups := grouped(marks)) > MOST_LANGUAGE_PAIRS:
        raise InputError(f"the rows name over {MOST_LANGUAGE_PAIRS:,} language pairs, the limit")
    return groups


def language_pairs(sample: Batch) -> dict[int, tuple[Languages, Batch]]:
    """By mark: the two tags as the first row spells them, and the pair's share of a sample."""
    shares = {}
    for mark, rows in by_language_pair(sample).items():
        share = sample.take(rows)
        src, tgt = (sample.ledger.fields[role].take(share.rows[:1]).texts[0] for role in TAG_FIELDS)
        shares[mark] = (src or None, tgt or None), share
    return shares


def common_languages(readers: Sequence[Reader]) -> Languages | None:
    """The one language pair of some readers, as far as it is known. None if there are several."""
    if any(reader.has_many_languages and not _opens_with_one_pair(reader) for reader in readers):
        return None
    common = []
    for side in 0, 1:
        tags = [tag for reader in readers if (tag := reader.languages[side])]
        if any(tag != tags[0] and standard_tag(tag) != standard_tag(tags[0]) for tag in tags):
            return None
        common.append(tags[0] if tags else None)
    return common[0], common[1]


def _opens_with_one_pair(reader: Reader) -> bool:
    """Whether later rows may have other keys under `translation`, but the first ones all agree."""
    columns = reader.options.src_lang_col, reader.options.tgt_lang_col
    return all(reader.languages) and columns == (None, None)
