import pytest

from corpusclean.text.fingerprints import exact_fingerprints, loose_fingerprints, near_fingerprints
from corpusclean.text.lines import Lines

pytestmark = pytest.mark.usefixtures("either_scan")


def strictest_match(left, right):
    lines = Lines.of_texts([left, right])
    for fingerprints in (exact_fingerprints, loose_fingerprints, near_fingerprints):
        first = fingerprints(lines).tolist()
        assert fingerprints(lines).tolist() == first  # now that the characters are known
        if first[0] == first[1]:
            return fingerprints.__name__.removesuffix("_fingerprints")
    return None


@pytest.mark.parametrize(
    ("left", "right", "match"),
    [
        ("Größe", "Größe", "exact"),
        ("Die Größe.", "die  GRO\u0308SSE", "loose"),
        ("It's ﬁne & good", "It &apos;s fine &amp; good", "loose"),
        ("கொடு", "க\u0bc6\u0bbeடு", "loose"),
        ("किला", "कला", None),
        ("...", "!", None),
        ("Seite 1 von 20", "Seite ٣ von ２", "near"),
        ("Siehe https://a.example/Größe?x=1 dort", "Siehe WWW.b.example dort", "near"),
        ("Mail an jörg.b+c@a.example!", "Mail an x@y.example", "near"),
        ("请访问www.a.example了解", "请访问http://b.example了解", "near"),
        ("请访问www.a.example了解", "请访问www.a.example购买", None),
        ("写信a@b.example", "打电话a@b.example", None),
        ("Danke @anna", "Danke @bernd", None),
        ("Awww.Nice", "Awww.Sad", None),
        ("1990", "2024", None),
        ("www.a.example", "www.b.example", None),
        ("www.a.example", "www a example 5", None),
    ],
)
def test_which_lines_are_equal(left, right, match):
    assert strictest_match(left, right) == match


@pytest.mark.parametrize("unit", ["a", "a.", "a@", "@a.", "a-", "http:/", "1"])
def test_long_runs_take_no_backtracking(unit):
    assert strictest_match(f"x {unit * 50_000}@ 1", f"x {unit * 50_000}@ 2") == "near"


def test_the_hash_is_the_same_on_every_platform():
    assert exact_fingerprints(Lines.of_texts(["Größe"])).tolist() == [
        [13212177816529617571, 14486666951259231586]
    ]
    assert near_fingerprints(Lines.of_texts([])).shape == (0, 2)
