"""Sorts rows into language pairs, for a run that has more than one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from corpusclean.batch import SIDES, Batch
from corpusclean.errors import InputError
from corpusclean.formats.base import Languages, Reader
from corpusclean.language.tags import language_of, standard_tag
from corpusclean.ledger import Finding
from corpusclean.text.fingerprints import exact_fingerprints
from corpusclean.text.lines import Ints, Lines, repeated

MOST_LANGUAGE_PAIRS = 50_000
_ROLES = ("src_lang", "tgt_lang")


def pair_name(languages: Languages) -> str:
    """`de-en`, however the two were spelt."""
    return "-".join(standard_tag(tag) if tag else "?" for tag in languages)


@dataclass(frozen=True)
class RowLanguages:
    """A step that marks each row with its language pair."""

    default: Languages  # for a row that names none
    rejects_unknown: bool = False

    def __call__(self, batch: Batch) -> Batch:
        ledger = batch.ledger
        (sources, src), (targets, tgt) = (self._spellings(batch, side) for side in (0, 1))
        distinct, pair_of_row = np.unique(src * len(targets) + tgt, return_inverse=True)
        marks, findings = [], {}
        for number, both in enumerate(distinct.tolist()):
            spelt = sources[both // len(targets)], targets[both % len(targets)]
            name = pair_name((language_of(spelt[0]), language_of(spelt[1])))
            marks.append(xxh3_64_intdigest(name.encode()))
            ledger.language_pairs[marks[-1]] = name
            unknown = [side for side in (0, 1) if not language_of(spelt[side])]
            if unknown and self.rejects_unknown:
                side = SIDES[unknown[0]] if len(unknown) == 1 else "both"
                detail = {"language": spelt[unknown[0]][:100]}
                findings[number] = Finding("unknown_language", side, detail=detail)
        ledger.marks["language_pair"] = np.array(marks, np.uint64)[pair_of_row]
        rows = batch.rows[np.isin(pair_of_row[batch.rows], list(findings))].tolist()
        ledger.reject_each({row: findings[pair_of_row[row]] for row in rows})
        return batch.survivors()

    def _spellings(self, batch: Batch, side: int) -> tuple[list[str], Ints]:
        """The distinct ways in which a side's language is written, and each row's."""
        ledger = batch.ledger
        cells = ledger.fields.get(_ROLES[side]) or repeated(b"", len(ledger))
        hashes = exact_fingerprints(cells)[:, 0]
        _, firsts, index = np.unique(hashes, return_index=True, return_inverse=True)
        spellings = [text.strip() or self.default[side] or "" for text in cells.take(firsts).texts]
        ledger.fields[_ROLES[side]] = Lines.of_texts(spellings).take(index)
        return spellings, index


def language_pairs(sample: Batch) -> dict[int, tuple[Languages, Batch]]:
    """By mark: the two tags as the first row spells them, and the pair's share of a sample."""
    marks, shares = sample.mark("language_pair"), {}
    if marks is None:
        return {}
    if len(distinct := np.unique(marks)) > MOST_LANGUAGE_PAIRS:
        raise InputError(f"the rows name over {MOST_LANGUAGE_PAIRS:,} language pairs, the limit")
    for mark in distinct.tolist():
        share = sample.take(marks == mark)
        src, tgt = (
            language_of(sample.ledger.fields[role].take(share.rows[:1]).texts[0]) for role in _ROLES
        )
        shares[mark] = (src, tgt), share
    return shares


def common_languages(readers: Sequence[Reader]) -> Languages | None:
    """The one language pair of some readers, as far as it is known. None if there are several."""
    if any(reader.has_many_languages for reader in readers):
        return None
    common = []
    for side in 0, 1:
        tags = [tag for reader in readers if (tag := reader.languages[side])]
        if any(tag != tags[0] and standard_tag(tag) != standard_tag(tags[0]) for tag in tags):
            return None
        common.append(tags[0] if tags else None)
    return common[0], common[1]
