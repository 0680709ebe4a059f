"""What a run must do, one pair at a time and in plain Python. It shares no code with the product.

A stage is a table as in a configuration: `{"name": "length", "max_len": 5}`.
"""

import html
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby


@dataclass(eq=False)
class Row:
    src: str
    tgt: str
    languages: tuple[str, str]
    score: str
    document: int
    corpus: str | None = None
    file: str = ""
    line: int = 0
    reason: str | None = None
    first: "Row | None" = None  # the pair that it is a duplicate of
    piece: int = 0  # the holes before it, if they split documents

    @property
    def place(self):
        return self.file, self.line


def alive(rows):
    return [row for row in rows if not row.reason]


def reject(rows, reason, fails):
    for row in alive(rows):
        if fails(row):
            row.reason = reason


def loosely(text):
    return re.sub(r"\W", "", html.unescape(text).lower()) or text


def nearly(text):
    return re.sub(r"\d", "", loosely(text)) or loosely(text)


def fix(rows, change=str):
    """Change the text, and then guard it as every run does."""
    for row in alive(rows):
        row.src, row.tgt = (" ".join(change(text).split()) for text in (row.src, row.tgt))
    reject(rows, "control_char", lambda row: "\x07" in row.src + row.tgt)
    reject(rows, "empty", lambda row: not (row.src and row.tgt))


def entities(rows):
    fix(rows, html.unescape)


def lowercase(rows):
    fix(rows, str.lower)


def length(rows, max_len, words_in_prompt=0):
    def longer_side(row):
        return max(len(row.src.split()) + words_in_prompt, len(row.tgt.split()))

    reject(rows, "too_long", lambda row: longer_side(row) > max_len)


def exclude(rows, test_sets):
    known = set()
    for path in test_sets:
        with open(path, encoding="utf-8") as lines:
            known.update(map(loosely, lines))
    reject(rows, "excluded", lambda row: loosely(row.src) in known or loosely(row.tgt) in known)


def pattern(rows, patterns):
    found = re.compile("|".join(patterns)).search
    reject(rows, "pattern", lambda row: found(row.src) or found(row.tgt))


def score(rows, min_score):
    reject(rows, "low_score", lambda row: float(row.score) < min_score)


def best_first(rows):
    return sorted(rows, key=lambda row: -float(row.score))


def dedup(rows, by="pair", loose=False, near=False, keep="first", max=1):
    form = nearly if near else loosely if loose else str
    sides = [by] if by != "pair" else ["src"] if max > 1 else ["src", "tgt"]
    admitted = defaultdict(list)
    for row in best_first(alive(rows)) if keep == "best" else alive(rows):
        equals = admitted[row.languages, *(form(getattr(row, side)) for side in sides)]
        if len(equals) < max:
            equals.append(row)
        else:
            row.reason, row.first = "duplicate", equals[0]


def keep_best(rows, amount):
    number, unit = re.fullmatch(r"(\d+)(.*)", amount).groups()
    for languages in {row.languages for row in rows}:
        ranked = best_first(row for row in alive(rows) if row.languages == languages)
        budget = max(1, int(number) * len(ranked) // 100) if unit == "%" else int(number)
        for row in ranked:
            budget -= len(row.tgt.split()) if unit == "words" else 1
            if budget < 0:
                row.reason = "not_best"


def documents(rows, broken):
    for _, group in groupby(rows, lambda row: row.document):
        members, holes = list(group), 0
        for row in members:
            holes += bool(row.reason)
            row.piece = holes if broken == "split" else 0
        if holes and broken == "drop":
            reject(members, "broken_document", bool)


def repeats(training, weights, temperature):
    """How often each row is written, on average."""
    by_language = len({row.languages for row in training}) > 1
    group = {row: row.languages if by_language else row.corpus for row in training}
    sizes = defaultdict(float)
    for row in training:
        sizes[group[row]] += weights[row.corpus]
    largest = max(sizes.values(), default=0)
    # Shares follow size to the power 1/T, and the largest group is not repeated.
    wanted = {name: largest * (size / largest) ** (1 / temperature) for name, size in sizes.items()}
    return {row: weights[row.corpus] * wanted[group[row]] / sizes[group[row]] for row in training}


_STAGES = entities, lowercase, length, exclude, pattern, score, dedup, keep_best


def run(rows, stage, words_in_prompt=0):
    settings = dict(stage)
    name = settings.pop("name")
    if name == "length":
        settings["words_in_prompt"] = words_in_prompt
    next(function for function in _STAGES if function.__name__ == name)(rows, **settings)
