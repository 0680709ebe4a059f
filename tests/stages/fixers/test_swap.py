import pytest

import corpusclean as cc
from corpusclean.stages.fixers.swap import Swap

RIGHT = [
    ("We sell fresh bread every morning.", "Wir verkaufen jeden Morgen frisches Brot."),
    ("Thank you very much for your patience.", "Vielen Dank für Ihre Geduld."),
    ("The museum is closed on Mondays.", "Das Museum ist montags geschlossen."),
]


def fixed(pairs, languages=("en", "de")):
    pipeline = cc.Pipeline([Swap()], src_lang=languages[0], tgt_lang=languages[1])
    stream = pipeline.stream(pairs)
    return list(stream), stream.report.fixed


def test_a_swapped_row_is_turned_round_and_counted():
    assert fixed([*RIGHT, RIGHT[0][::-1]]) == ([*RIGHT, RIGHT[0]], {"swap": 1})


def test_a_script_without_spaces_is_turned_round_too():
    pair = ("博物馆每个星期一都不开门。", "The museum is closed on Mondays.")
    assert fixed([pair, pair, pair[::-1]], ("zh", "en"))[0] == [pair] * 3


@pytest.mark.parametrize(
    "pair",
    [
        (RIGHT[0][1], RIGHT[1][1]),
        (RIGHT[0][1], "Nous vendons du pain frais tous les matins."),
        ("Hotel Berlin", "Berlin Hotel"),
        ("12", "13"),
    ],
)
def test_a_row_stays_unless_both_languages_are_clear(pair):
    assert fixed([*RIGHT, pair]) == ([*RIGHT, pair], {})


@pytest.mark.parametrize("languages", [(None, None), ("en", None), ("en-GB", "en-US")])
def test_nothing_is_turned_without_two_languages_to_tell_apart(languages):
    pairs = [(src, src) for src, _ in RIGHT] + [RIGHT[0][::-1]]
    assert fixed(pairs, languages) == (pairs, {})
