import pytest

from tests.helpers import cli, lines, read_rejections, write

pytestmark = pytest.mark.usefixtures("folder")
GERMAN = "Das Museum bleibt montags geschlossen, aber der Garten ist geöffnet."
FRENCH = "Le musée reste fermé le lundi, mais le jardin est ouvert toute la semaine."


def test_a_preset_runs_its_stages_that_need_one_side():
    texts = [GERMAN, FRENCH, "", GERMAN, "Tee &amp;\tKaffee", "Die Brücke ist alt."]
    write("news.de", "".join(f"{text}\n" for text in texts))
    write("test.de", "die brücke ist alt\n")
    result = cli("--mono", "news.de", "--preset", "web", "--exclude", "test.de")
    assert lines("news.clean.de") == [GERMAN, "Tee & Kaffee"]
    assert [(r["reason"], r["tgt"]) for r in read_rejections("news.clean")] == [
        (reason, "") for reason in ("wrong_language", "empty", "duplicate", "excluded")
    ]
    assert result.stderr.split("\n")[0].endswith("6 lines")


def test_split_and_shuffle():
    texts = [f"Satz {number}" for number in range(50)]
    write("news.de", "".join(f"{text}\n" for text in texts))
    cli("--mono", "news.de", "--split", "dev=5", "--shuffle", "-o", "out")
    assert len(lines("out.dev.de")) == 5
    assert sorted(lines("out.train.de") + lines("out.dev.de")) == sorted(texts)


@pytest.mark.parametrize(
    "options",
    [
        "--max-ratio 3",
        "--match-numbers",
        "--min-score 0.5",
        "--keep-best 1",
        "-o a.tsv --out-format tsv",
    ],
)
def test_what_needs_two_sides_is_refused(options):
    result = cli("--mono", write("news.de", "Satz\n"), *options.split())
    assert (result.exit_code, "--mono" in result.stderr) == (2, True)


def test_check_shows_no_second_side():
    shown = cli("--mono", write("news.de", "eins zwei\n"), "--check", "--max-len", 1).stdout
    assert shown.splitlines()[1:] == ['  src: "eins zwei"']
