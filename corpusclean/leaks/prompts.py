"""Lines without the tags and prompts that were put around them for a model.

A prompt is told by repetition: many lines start or end alike, with few choices at each word, as
for a language's name. Running text has many choices at once.
"""

import re
from collections import Counter, defaultdict

import numpy as np

from corpusclean.text.lines import Lines, first_byte

_TAGS = re.compile(r"^(?:(?:>>[^\s<>]+<<|<[^\s<>]+>|__[\w-]+__|\[[\w-]+\])\s*)+(?=\S)")
_WORD = re.compile(r"\w+|\W")
_LETTER = re.compile(r"[^\W\d_]")
_UP_TO_A_MARK = re.compile(r".*[\r!-&(-+./:-@\[-^{-~«»“”„：。「」]")
# What may be the prompt of just some lines, such as those from one corpus of a mix.
_HEAD = re.compile(r"[^:：\r.?!。]{1,200}+(?::\s|[：\r]|(?<=.{20})(?:[.?!]\s|。))(?=.)")
_LINES_OF_A_HEAD, _SAMPLED = 5, 128
# With no punctuation to set a prompt apart, a few lines may well share their words by chance.
_MANY_LINES, _USUAL_PROMPT = 20, re.compile("(?i)transl|english")


def without_tags(lines: Lines) -> Lines:
    may_have = np.isin(lines.measure(first_byte), list(b"><_["))
    return lines.rewrite(lambda text: _TAGS.sub("", text), may_have)


def without_prompts(lines: Lines) -> tuple[Lines, Lines]:
    """Without what punctuation sets apart as a prompt; and without all that may be one."""
    lines = without_tags(lines)
    texts = list(dict.fromkeys(filter(str.strip, lines.texts)))
    heads = [found and found[0] for found in map(_HEAD.match, texts)]
    counts, groups = Counter(heads), defaultdict(list)
    for text, head in zip(texts, heads, strict=True):
        groups[head if head and counts[head] >= _LINES_OF_A_HEAD else ""].append(text)
    bare, barest = {}, {}
    for head, group in groups.items():
        if not head and not any(_around(group[:: len(group) // _SAMPLED + 1], 0)):
            continue
        openings, closings = _around(group, len(head))
        for text in group:
            opening = openings.get(text, "")
            closing = closings.get(text[len(opening) :][::-1], "")
            rest = text[len(opening) : len(text) - len(closing)]
            is_likely = len(group) >= _MANY_LINES or _USUAL_PROMPT.search(opening + closing[::-1])
            if is_likely and _LETTER.search(rest):
                barest[text] = rest
            bare[text] = text[_delimited(opening) : len(text) - _delimited(closing)]
    if not bare:
        return lines, lines
    has_prompt = np.array(list(map(bare.__contains__, lines.texts)))
    barest = {bare[text]: rest for text, rest in barest.items()}
    lines = lines.rewrite(lambda text: bare[text] or text, has_prompt)
    return lines, lines.rewrite(lambda text: barest.get(text, text), has_prompt)


def _around(texts: list[str], known: int) -> tuple[dict[str, str], dict[str, str]]:
    """The texts' openings; and for what is left of each, read backwards, its closing."""
    openings = _openings(texts, known)
    backwards = dict.fromkeys(text[len(openings.get(text, "")) :][::-1] for text in texts)
    return openings, _openings(list(backwards), 0)


def _delimited(prompt: str) -> int:
    found = _UP_TO_A_MARK.match(prompt)
    return found.end() if found and _LETTER.search(found[0]) else 0


def _openings(texts: list[str], known: int) -> dict[str, str]:
    """How each text starts, where that is a prompt. Its first `known` characters are."""
    openings, waiting = {}, [(known, texts)]
    while waiting:
        size, group = waiting.pop()
        opening, choices = group[0][:size], defaultdict(list)
        for text in group:
            choices[found[0] if (found := _WORD.match(text, size)) else ""].append(text)
        if not _LETTER.search(opening):  # most lines must go on, but a table's header need not
            usual = {
                word: same for word, same in choices.items() if len(same) > 1 + len(group) // 50
            }
            if "" not in usual and sum(map(len, usual.values())) >= 0.95 * len(group) - 1:
                waiting += [(size + len(word), same) for word, same in usual.items()]
            continue
        alone = sum(len(same) == 1 for same in choices.values())
        if "" in choices or max(20 * alone, len(choices) ** 2 // 2) > len(group):
            openings.update(dict.fromkeys(group, opening))
        else:
            waiting += [(size + len(word), same) for word, same in choices.items()]
    return openings
