import pytest

import corpusclean as cc
from corpusclean.stages.filters.mismatch import Placeholders


def is_kept(src, tgt):
    return bool(list(cc.Pipeline([Placeholders()]).stream([(src, tgt)])))


@pytest.mark.parametrize(
    ("src", "tgt"),
    [
        ("Open %s", "Öffnen"),
        ("%s of %s", "%s davon"),
        ("%s has %d", "%d hat %s"),
        ("%1$d files", "%1$s Dateien"),
        ("Hello %(name)s", "Hallo %(Name)s"),
        ("Copy %1 to %2", "%1 kopieren"),
        ("Hello {name}", "Hallo {Vorname}"),
        ("Hello {{ user }}", "Hallo {{ Nutzer }}"),
        ("Hello { $user }", "Hallo"),
        ("{} of {}", "{} davon"),
        ("Go to $SITE$", "Zu $SEITE$"),
        ("About &brandName;", "Über uns"),
        ("<b>Save</b>", "<b>Sichern<b>"),
        ("{n, plural, one {file} other {files}}", "{m, plural, one {Datei} other {Dateien}}"),
    ],
)
def test_a_lost_or_changed_placeholder_is_rejected(src, tgt):
    assert not is_kept(src, tgt)


@pytest.mark.parametrize(
    ("src", "tgt"),
    [
        ("%s has %d", "%2$d hat %1$s"),
        ("{a} and {b}", "{ b } und {a}"),
        ("{} of {}", "{1}: {0}"),
        ("50% sure, 100%% done", "50%ige Sicherheit, fertig"),
        ("Up 5% to 20%", "%5 artışla %20"),
        ("It costs $5 if a<b and c>d", "Es kostet 5 $"),
        ('<a title="Home">Go</a><br>', '<a title="Start">Los</a><br />'),
        ("{n, plural, one {file} other {{n} files}}", "{n, plural, other {Dateien}}"),
        ("Usage: open <file>", "Aufruf: open <Datei>"),
        ("%s files", "%s个文件"),
    ],
)
def test_order_spacing_and_plain_signs_are_no_fault(src, tgt):
    assert is_kept(src, tgt)


@pytest.mark.parametrize("unit", ["%", "%1", "%(", "{", "{a", "{a,", "<a b=", "$a", "&a", "0"])
def test_a_long_run_does_not_stall_it(unit):
    assert not is_kept("%" + unit * 100_000 + " %(lost)s", "x")
