"""The look chooses the sides by their text where names don't, and stops where they are wrong."""

import json
import pickle
import random
import re
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from corpusclean import Input, InputError, Pipeline
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.look.checks import SideWatch, probes_of
from corpusclean.inputs.look.lengths import Likeness, are_unrelated
from corpusclean.inputs.look.stops import (
    AmbiguousColumns,
    IdsInText,
    NotParallel,
    SwappedSides,
    WrongLanguages,
)
from corpusclean.language.sides import language_of_side
from tests.formats.tables.reading import jsonl, opened, pairs
from tests.helpers import cli, lines, shell, write, write_pairs
from tests.inputs.sentences import rows, sides, table

pytestmark = pytest.mark.usefixtures("folder")
EN_DE = "en", "de"
UNCHECKED = {"without": ("side_check",)}


def two_files(texts, languages=(None, None), **options):
    return Corpus(*write_pairs(texts), Input(**options), languages)


@pytest.mark.parametrize("size", [3, 10, 300])
@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("a.tsv", None, "{de}→{en}"),
        ("a.tsv", None, "{fr}→{en}→{de}"),
        ("a.tsv", None, "{n}→{de}→{fr}→{en}→0.5"),
        ("a.tsv", None, "{topic}→{de}→{en}"),
        ("a.tsv", "sentence1→sentence2", "{de}→{en}"),
        ("a.csv", None, '"{de}","{en}"'),
        ("a.txt", None, "{de} ||| {en}"),
        ("a.jsonl", None, '{{"x": "{fr}", "y": "{de}", "z": "{en}"}}'),
        ("a.jsonl", None, '["{de}", "{en}"]'),
        ("a.tsv", "English (UK)→German (Germany)", "{en}→{de}"),
        ("a.tsv", "German (Deutsch)→English (en)", "{de}→{en}"),
        ("a.tsv", "Target [de-DE]→Source (English)", "{de}→{en}"),
        ("a.tsv", "Text in German→Text in English", "{de}→{en}"),
        ("a.tsv", "German - Austria→**English**", "{de}→{en}"),
        ("a.tsv", "0→1", "{de}→{en}"),
        ("a.tsv", "en_speaker→en_sentence→de_speaker→de_sentence", "{topic}→{en}→{topic}→{de}"),
        ("a.tsv", "德文→英文", "{de}→{en}"),
        ("a.tsv", "독일어→영어", "{de}→{en}"),
        ("a.tsv", "col_a→col_b", "{de}→{en}"),
        ("a.tsv", "welsch→hiesig→eng", "{fr}→{de}→{en}"),
        ("a.tsv", "source→target→en", "{fr}→{de}→{en}"),
    ],
)
def test_columns_are_taken_by_their_languages(name, header, row, size):
    assert pairs(opened(name, table(row, size, header), EN_DE)) == sides(*EN_DE, size)


@pytest.mark.parametrize("size", [3, 10, 300])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        (None, "{topic}→{en}→{de}"),
        (None, "{en}→{de}→{topic}"),
        ("src→mt→ref", "{en}→{de} Nun ja.→{de}"),
        ("source→hypothesis→reference", "{en}→{de} Nun ja.→{de}"),
        ("instruction→input→output", "Translate this sentence into German.→{en}→{de}"),
        ("instruction→input→output", "{en}→→{de}"),
        ("output→instruction→input", "{de}→Put it in German, number {n}.→{en}"),
    ],
)
def test_the_columns_that_translate_each_other(header, row, size):
    try:
        assert pairs(opened("a.tsv", table(row, size, header))) == sides(*EN_DE, size)
    except AmbiguousColumns:
        assert (size, header) == (3, None)


def test_a_column_of_other_sentences_is_passed_over():
    others = [row["en"] for row in rows(300)]
    random.Random(0).shuffle(others)
    text = "".join(
        f"{o}\t{en}\t{de}\n" for o, (en, de) in zip(others, sides(*EN_DE, 300), strict=True)
    )
    assert (
        pairs(opened("a.tsv", text))
        == pairs(opened("a.tsv", languages=EN_DE))
        == sides(*EN_DE, 300)
    )


@pytest.mark.parametrize(
    ("header", "row", "languages", "said"),
    [
        (
            None,
            "{fr}→{en}→{de}",
            (None, None),
            r"column 1 \(fr\), column 2 \(en\), column 3 \(de\)",
        ),
        (None, "{en}→{de}→{de} Ja.", EN_DE, "which two"),
        ("source→translation→reference", "{en}→{de} Ja.→{de}", EN_DE, "equal claim"),
        (
            "id→utt_en→annot_utt_en→utt_de-AT→annot_utt_de-AT",
            "{n}→{en}→[{en}]→{de}→[{de}]",
            EN_DE,
            "for en: 'utt_en', 'annot_utt_en'; for de: 'utt_de-AT', 'annot_utt_de-AT'",
        ),
    ],
)
def test_equal_claims_are_listed(header, row, languages, said):
    with pytest.raises(AmbiguousColumns, match=said):
        opened("a.tsv", table(row, header=header), languages)


def test_the_names_of_rare_languages():
    rows = "ငါ ထမင်း စားယာ\tကျွန်တော် ထမင်း စားပြီ\n" * 2
    assert opened("a.tsv", f"rakhine\tmyanmar\n{rows}").languages == ("rki", "my")
    assert opened("a.tsv", languages=("my", "rki")).layout.src == ("myanmar",)
    header = (
        "darija,darija_ar,eng\n"
        + "ana mzyan bzaf lyoum,أنا مزيان بزاف اليوم,I am very well today\n" * 3
    )
    assert opened("a.csv", header, ("ary", "en")).layout.tgt == ("eng",)


@pytest.mark.parametrize("size", [3, 300])
def test_a_guess_in_a_third_language_stops(size):
    with pytest.raises(WrongLanguages, match=r"the target is in French \(fr\), not de") as stop:
        opened("a.tsv", table("{en}→{fr}", size + 1), EN_DE)
    assert str(pickle.loads(pickle.dumps(stop.value))) == str(stop.value)


@pytest.mark.parametrize(
    ("src", "tgt", "error"),
    [("en", "de", SwappedSides), ("fr", "en", WrongLanguages), ("fr", "de", WrongLanguages)],
)
def test_named_sides_are_held_against_their_text(src, tgt, error):
    texts = sides(src, tgt)
    records = [{"de": one, "en": other} for one, other in texts]
    units = "".join(
        f'<tu><tuv xml:lang="de"><seg>{one}</seg></tuv>'
        f'<tuv xml:lang="en"><seg>{other}</seg></tuv></tu>'
        for one, other in texts
    )
    for read in (
        lambda **more: two_files(texts, **more),
        lambda **more: opened("a.jsonl", jsonl({"translation": r} for r in records), **more),
        lambda **more: opened("a.tsv", table(f"{{{src}}}→{{{tgt}}}", header="de→en"), **more),
        lambda **more: opened(
            "a.tmx", f'<tmx><header srclang="de"/><body>{units}</body></tmx>', **more
        ),
    ):
        with pytest.raises(error, match="--without side_check") as stop:
            read()
        assert f"({src}), not de" in str(stop.value)
        assert (f"({tgt}), not en" in str(stop.value)) == (tgt != "en")
        assert pairs(read(**UNCHECKED)) == texts
    with pytest.raises(error):
        Pipeline().clean(pd.DataFrame(records))


def test_a_pipe_is_looked_at_and_read_whole():
    write("a", table("{de}→{en}", 1500))
    line = "cat a | corpusclean -q - --src-lang en --tgt-lang de --out-format text -o b"
    assert shell(line).returncode == 0
    assert lines("b.en") == [en for en, _ in sides(*EN_DE, 1500)]


def test_a_crawl_with_bad_rows_is_not_stopped():
    rng = random.Random(0)
    faults = [("de", "en")] * 5 + [("en", "de")] * 3 + [("fr", "en")] * 2
    texts = [tuple(row[side] for side in rng.choice(faults)) for row in rows(1800)]
    watched(two_files(texts))
    assert cli("a.de", "a.en").exit_code == 0


def test_sides_that_are_unrelated_stop_but_a_slip_does_not():
    en, de = map(list, zip(*sides(*EN_DE, 1000), strict=True))
    order = random.Random(0).sample(range(1000), 1000)
    en, de = [en[at] for at in order], [de[at] for at in order]
    assert len(pairs(two_files(list(zip(de[40:], en, strict=False))))) == 960
    random.Random(1).shuffle(de)
    with pytest.raises(NotParallel):
        two_files(list(zip(de, en, strict=True)))
    with pytest.raises(NotParallel, match="--src-col"):
        opened(
            "a.tsv", "".join(f"{one}\t{other}\n" for one, other in zip(en[:60], de, strict=False))
        )
    assert two_files(list(zip(de, en, strict=True)), **UNCHECKED)
    assert "a.de has 1000, b.en has 999" in cli("a.de", write("b.en", "\n".join(en[1:]))).stderr


def test_a_column_of_keys_is_not_indonesian():
    text = "id\tsource\ttarget\nopen\tBuka berkas\tOpen a file\nquit\tKeluar saja\tJust leave\n"
    assert opened("a.tsv", text, ("id", "en")).layout.src == ("source",)


@pytest.mark.parametrize(
    "line",
    ["{n}→{}", "doc7-s{n}→{}", "{}→{n}", "{n}|{}", "{n} ||| {}", "talk3_00{n} {}", "{topic}→{}"],
)
def test_ids_beside_the_text_stop_the_run(line):
    texts = [
        tuple(line.replace("→", "\t").format(r[s], **r) for s in ("de", "en")) for r in rows(30)
    ]
    for options in {}, {"realign": True}:
        with pytest.raises(IdsInText, match=r"a\.de has .*cut"):
            two_files(texts, **options)
    assert pairs(two_files(texts, **UNCHECKED)) == texts


def numbered(numbers, line="{} {}"):
    texts = zip(numbers, sides("de", "en", len(numbers)), strict=True)
    return [tuple(line.format(number, text) for text in pair) for number, pair in texts]


@pytest.mark.parametrize(
    "ids", [range(1, 201), range(5017, 6000, 3), range(30), [f"{n:04}" for n in range(7, 30)]]
)
def test_ids_before_a_space_stop_the_run_if_they_count_on_and_on(ids):
    texts = numbered(ids)
    with pytest.raises(IdsInText, match="cut -d ' '"):
        two_files(texts)
    with pytest.raises(IdsInText):
        opened("a.tsv", "".join(f"{src}\t{tgt}\n" for src, tgt in texts))
    assert pairs(two_files(texts, **UNCHECKED)) == texts


@pytest.mark.parametrize(
    "texts",
    [
        numbered(range(1, 177)),
        numbered([*range(1, 8), *range(1, 287)]),
        numbered(range(1, 300), "{}. {}"),
        numbered(range(1900, 2000)),
        [(f"{n} Äpfel liegen im Korb.", f"{n} apples are in the basket.") for n in range(300)],
    ],
    ids=["a psalm", "chapters", "a list", "years", "amounts"],
)
def test_numbers_that_may_belong_to_the_text_stay(texts):
    assert pairs(two_files(texts)) == texts


@pytest.mark.parametrize("line", ["{n}. {}", "→{}", "{}→"])
def test_numbered_or_indented_text_is_text(line):
    texts = [
        tuple(line.replace("→", "\t").format(r[s], **r) for s in ("de", "en")) for r in rows(30)
    ]
    assert not two_files(texts).warnings


@pytest.mark.parametrize("output", ["text", "fast_align", "tsv", "csv", "parquet"])
def test_keys_that_change_further_down_stop_a_conversion(output):
    texts = [{("de", "fr")[n >= 1100]: "Ja", "en": "Yes"} for n in range(1200)]
    write("a.jsonl", jsonl({"translation": row} for row in texts))
    result = cli("a.jsonl", "--out-format", output, "-o", "m")
    assert (result.exit_code, "line 1101" in result.stderr, list(Path().glob("m.*"))) == (
        3,
        True,
        [],
    )


def watched(corpus):
    watch = SideWatch(corpus.readers)
    for chunk in corpus.chunks():
        watch.add(probes_of(chunk.parse().survivors()))


@pytest.mark.parametrize(
    ("late", "error"), [(("fr", "en"), WrongLanguages), (("en", "de"), SwappedSides)]
)
def test_text_that_changes_language_further_down(late, error, monkeypatch):
    texts, said = sides("de", "en", 1100) + sides(*late, 300), set()
    for most_lines in 7, 1000, 10_000:
        monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_LINES", most_lines)
        with pytest.raises(error, match=r"around line 11\d\d") as stop:
            watched(two_files(texts))
        said.add(str(stop.value))
    assert len(said) == 1
    watched(two_files(texts, **UNCHECKED))
    watched(two_files(texts[:1150] + texts[:600]))  # a page of a crawl


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_run_stops_where_the_language_changes_and_leaves_nothing(jobs):
    files = write_pairs(sides("de", "en", 1100) + sides("fr", "en", 300))
    result = cli(*files, "-j", jobs)
    assert result.exit_code == 3
    assert re.search(r"around line 11\d\d: the source is in French", result.stderr)
    assert sorted(path.name for path in Path().iterdir()) == sorted(files)
    assert cli(*files, "-j", jobs, "--without", "side_check").exit_code == 0


def test_a_copy_is_not_written_as_a_translation():
    files = write_pairs(sides("en", "en", 300))
    result = cli(*files)
    assert (result.exit_code, "both sides have the same text" in result.stderr) == (3, True)
    files = write_pairs(sides("en", "en", 300) + sides("de", "en", 300))
    assert cli(*files, "--max-copied", "0.9").exit_code == 0


@pytest.mark.parametrize(
    ("held", "status"), [(("en", "fr"), 0), (("fr", "en"), 3), (("en", "de"), 3)]
)
def test_rows_are_held_to_their_own_languages(held, status):
    rows = [("en", "de", *pair) for pair in sides("en", "de", 300)]
    rows += [("en", "fr", *pair) for pair in sides(*held, 300)]
    write("a.tsv", "".join("\t".join(row) + "\n" for row in [("from", "to", "src", "tgt"), *rows]))
    result = cli("a.tsv", "--src-lang-col", "from", "--tgt-lang-col", "to")
    assert (result.exit_code, "around line 3" in result.stderr) == (status, bool(status))


def test_a_later_corpus_of_a_recipe_is_watched_as_closely_as_the_first():
    write("a.de", "Ja\n" * 40_000), write("a.en", "Yes\n" * 40_000)
    texts = sides("de", "en", 1100) + sides("fr", "en", 300)
    write("b.tsv", "de\ten\n" + "".join(f"{src}\t{tgt}\n" for src, tgt in texts))
    corpora = {"a": ["a.de", "a.en"], "b": ["b.tsv"]}
    write("c.toml", "".join(f'[[corpus]]\nname = "{n}"\nfiles = {f}\n' for n, f in corpora.items()))
    assert "corpus b: b.tsv, around line 11" in cli("--config", "c.toml").stderr


POLISH = "Dzisiaj będę czytać książkę", "Oni chcą kupić nową łódkę", "Proszę zamknąć tę bramę"
POLISH_ENDS = "w ogrodzie", "przed obiadem", "razem z siostrą", "jeszcze w tym tygodniu"
TURKISH = "arkadaşımla kitap okuyacağım", "ağacın altında oturacağız", "kapıyı açmak istiyorum"
TURKISH_STARTS = "Yarın sabah", "Bu akşam", "Öğleden sonra", "Hafta sonunda"
RUSSIAN = "Segodnja ja budu čitat' knigu", "Oni xotjat kupit' lodku", "My uže zakryli vorota"
RUSSIAN_ENDS = "v našem sadu", "pered obedom", "vmeste s sestroj", "ešče na ėtoj nedele"


def test_latin_letters_are_russian_unless_they_spell_another_language():
    def as_russian(*parts):
        write("a.ru", "".join(" ".join(words) + ".\n" for words in product(*parts)))
        return Corpus("a.ru", write("a.en", "Yes\n" * 12), Input(), (None, None))

    with pytest.raises(WrongLanguages, match="Polish"):
        as_russian(POLISH, POLISH_ENDS)
    with pytest.raises(WrongLanguages, match="Turkish"):
        as_russian(TURKISH_STARTS, TURKISH)
    assert as_russian(RUSSIAN, RUSSIAN_ENDS).languages == ("ru", "en")


def test_a_header_that_turns_round_further_down_stops_the_run():
    write("a.tsv", table("{de}→{en}", 1100, "de→en") + table("{en}→{de}", 5, "en→de"))
    assert "a.tsv, line 1102: the header comes again" in cli("a.tsv").stderr


@pytest.mark.parametrize("output", ["text", "tsv", "csv", "parquet", "fast_align"])
def test_a_chat_that_has_more_turns_further_down_stops_a_conversion(output):
    turns = [{"role": role, "content": "Ja"} for role in ("user", "assistant")]
    write("a.jsonl", jsonl({"messages": turns * (1 + (n == 1100))} for n in range(1200)))
    result = cli("a.jsonl", "--out-format", output)
    assert (result.exit_code, "line 1101 is a chat" in result.stderr) == (3, True)


def test_rows_that_are_labelled_with_other_languages_stop_the_run():
    records = [
        {"lang": tag, "src": r["en"], "tgt": r[tag]} for r in rows(20) for tag in ("de", "fr")
    ]
    with pytest.raises(InputError, match="--tgt-lang-col"):
        opened("a.jsonl", jsonl(records), EN_DE)


def test_later_parts_follow_the_first():
    write("p1.tsv", table("{fr}→{de}→{en}")), write("p2.tsv", "Oui\tJa\tYes\n")
    assert pairs(opened("p?.tsv", languages=EN_DE))[-1] == ("Yes", "Ja")


def test_the_spec_is_frozen_and_says_what_chose_the_columns():
    (spec,) = opened("a.csv", table('"{de}";"{en}"', header="German;English")).specs
    assert (spec.columns_basis, spec.languages) == ("name", ("de", "en"))
    with pytest.raises(AttributeError):
        spec.languages = EN_DE


def test_a_sides_language_is_named_only_where_it_is_clear():
    german = [row["de"] for row in rows(50)]
    assert language_of_side(german) == "de"
    assert language_of_side(german + [row["fr"] for row in rows(50)]) is None
    assert language_of_side(["Haus", "Baum", "Hund"]) is None
    assert language_of_side([json.dumps({"id": n}) for n in range(50)]) is None
    assert language_of_side([]) is None


def test_two_good_files_load_no_slow_library():
    write_pairs(sides("de", "en", 300))
    said = shell("python -X importtime -m corpusclean a.de a.en").stderr.decode()
    assert "pycld2" in said
    assert not any(name in said for name in ("langcodes", "py3langid", "language_data"))


@pytest.mark.parametrize(
    ("german", "advice"),
    [
        ("Größe\n".encode("cp1252") + "Köln\nÄpfel\n".encode(), ""),
        ("Größe\nKöln\n".encode("cp1252") + "Äpfel\n".encode(), "--encoding cp1252:utf-8"),
        ("Größe\nKöln\nÄpfel\n".encode("cp1252"), "--encoding cp1252"),
    ],
)
def test_another_encoding_is_advised_only_where_it_would_help(german, advice):
    corpus = Corpus(write("a.de", german), write("a.en", "a\nb\nc\n"), Input(), (None, None))
    assert corpus.encoding_advice.rpartition(": ")[2] == advice


@pytest.mark.parametrize(
    ("texts", "languages"),
    [
        (
            [(f"{n} 17 {n * n} 4 " * (1 + n % 7), f"9 {n} 12 " * (1 + n % 5)) for n in range(300)],
            EN_DE,
        ),
        ([(f"term{n}", f"Wort{n * 7}" * (1 + n % 4)) for n in range(300)], EN_DE),
        (
            list(zip(*[Path(__file__).read_text().split("\n")[k:] for k in (0, 5)], strict=False)),
            ("pl", "cs"),
        ),
        ([(row["en"], row["de"]) for row in rows(300)], ("en", "gsw")),
        ([(row["en"], row["fr"]) for row in rows(300)], ("old", "new")),
        ([(row["en"], row["en"].replace("the", "di")) for row in rows(300)], ("en", "pcm")),
        ([(row["en"], row["en"]) for row in rows(300)], EN_DE),
        (
            [
                (
                    "It is raining hard today, so I will stay at home.",
                    "aaj bahut baarish ho rahi hai isliye main ghar par rahunga",
                ),
                (
                    "Where did you put the keys last night?",
                    "tumne kal raat chaabiyan kahan rakhi thi",
                ),
                ("My sister works in a hospital.", "meri behen ek aspataal mein kaam karti hai"),
            ],
            ("en", "hi"),
        ),
    ],
    ids=["ids", "words", "code", "dialect", "no language", "creole", "copies", "romanised"],
)
def test_what_no_identifier_knows_goes_on_working(texts, languages):
    files = [write(f"a.{side}", "".join(f"{p[side]}\n" for p in texts)) for side in (0, 1)]
    assert len(pairs(Corpus(*files, Input(), languages))) == len(texts)


def test_no_real_corpus_is_stopped(shared_data):
    for path in (shared_data / "labelled").glob("v3/*"):
        assert Corpus(path, None, Input(), ("en", path.name[3:5])).layout.table.sides == (0, 1)
    english = shared_data / "ntrex" / "ntrex.en.gz"
    for path in english.parent.glob("*.gz"):
        assert Corpus(english, path, Input(), (None, None)).languages == ("en", path.name[6:8])


@pytest.mark.parametrize(("every", "is_unrelated"), [(7, False), (1000, True)])
def test_a_crawl_with_few_good_pairs_is_not_taken_for_unrelated_sides(every, is_unrelated):
    rng = random.Random(3)
    src, other = ([f"{n}{'x' * rng.randint(20, 200)}" for n in range(1000)] for _ in range(2))
    tgt = [other[n] if n % every else src[n].upper() for n in range(1000)]
    assert Likeness.of(src, tgt).correlation < 0.15
    assert are_unrelated(src, tgt, is_guess=False) == is_unrelated
