"""What holds for every kind of table."""

import json
import math
from copy import deepcopy

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from corpusclean import (
    Dedup,
    Documents,
    Input,
    InputError,
    KeepBest,
    KeepNewlines,
    Length,
    Output,
    Pipeline,
    Prompt,
    SettingsError,
    preset,
)
from tests.helpers import (
    lines,
    needs_keys_in_order,
    noisy_pairs,
    read_pairs,
    read_rejections,
    shell,
    write,
    write_pairs,
)


def dataset(columns):
    return pytest.importorskip("datasets").Dataset.from_dict(columns)


def in_chunks(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:1], table[:0], table[1:]])


KINDS = {
    "pandas": pd.DataFrame,
    "pandas_objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas_arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": in_chunks,
    "record_batch": pa.record_batch,
    "dataset": dataset,
}


@pytest.fixture(params=KINDS)
def make(request):
    return KINDS[request.param]


def columns_of(table):
    if isinstance(table, pd.DataFrame):
        return {
            name: [
                None if gone else x for x, gone in zip(cells.tolist(), cells.isna(), strict=True)
            ]
            for name, cells in table.items()
        }
    if isinstance(table, pl.DataFrame):
        return table.to_dict(as_series=False)
    return table.to_pydict() if hasattr(table, "to_pydict") else table.to_dict()


def types_of(table):
    if isinstance(table, pd.DataFrame):
        return list(table.dtypes.items())
    return table.features if hasattr(table, "features") else table.schema


def test_rows_are_kept_fixed_or_rejected_with_their_reason(make):
    columns = {
        "id": [1, 2, 3, 4, 5],
        "de": [" Guten  Tag", None, "eins zwei  drei vier", "Grüße", "Guten\nTag"],
        "en": ["Hello", "lost", "four", "Kind\tregards", "Hello"],
    }
    table = make(deepcopy(columns))
    result = Pipeline([Length(max_len=3), Dedup()]).clean(table, src="de", tgt="en")
    assert type(result.kept) is type(result.rejected) is type(table)
    assert types_of(result.kept) == types_of(table)
    assert columns_of(result.kept) == {
        "id": [1, 4],
        "de": ["Guten Tag", "Grüße"],
        "en": ["Hello", "Kind regards"],
    }
    assert columns_of(result.rejected) == {
        "id": [2, 3, 5],
        "de": [None, "eins zwei  drei vier", "Guten\nTag"],
        "en": ["lost", "four", "Hello"],
        "reason": ["empty", "too_long", "duplicate"],
        "side": ["src", "src", "both"],
        "value": [None, 4, None],
        "limit": [None, 3, None],
    }
    assert (result.report.read, result.report.kept) == (5, 2)
    assert columns_of(table) == columns


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_table_gives_what_two_files_give(folder, tiny_blocks, make, jobs):
    pairs = noisy_pairs(150)
    pipeline = Pipeline([*Pipeline().stages, Dedup()])
    report = pipeline.run(*write_pairs(pairs), output="a.clean")
    de, en = map(list, zip(*pairs, strict=True))
    result = pipeline.clean(make({"line": list(range(1, 151)), "de": de, "en": en}), jobs=jobs)
    kept, rejected = columns_of(result.kept), columns_of(result.rejected)
    assert list(zip(kept["de"], kept["en"], strict=True)) == read_pairs()
    for name in "line", "reason", "side", "value", "limit":
        assert rejected[name] == [rejection[name] for rejection in read_rejections()]
    for name in "kept", "rejected", "changed", "fixed", "statistics":
        assert getattr(result.report, name) == getattr(report, name)


def test_the_score_learns_from_the_whole_table(folder):
    pairs = noisy_pairs(1500)
    pairs[::50] = [(pairs[at][0], pairs[at + 7][1]) for at in range(0, 1500, 50)]
    pipeline = Pipeline([stage for stage in preset("web") if stage.name == "score"])
    report = pipeline.run(*write_pairs(pairs), output=Output(stem="a.clean", scores="a.scores"))
    result = pipeline.clean(pd.DataFrame(pairs, columns=["de", "en"]))
    assert list(result.kept.itertuples(index=False, name=None)) == read_pairs()
    assert result.report.rejected["low_score"] == report.rejected["low_score"] > 20
    written = [json.loads(line) for line in lines("a.scores")]
    by_line = {row["line"]: row["score"] for row in written}
    assert result.scores == pytest.approx([by_line[at + 1] for at in result.kept.index], abs=1e-3)


@pytest.mark.parametrize("sides", [(), ("de", "en"), ("translation.de", "translation.en")])
def test_sides_inside_translation(make, sides):
    rows = [
        {"de": " Guten  Tag", "en": "Hello"},
        {"de": None, "en": "x"},
        {"de": "ja", "en": "yes"},
    ]
    table = make({"id": [1, 2, 3], "translation": deepcopy(rows)})
    result = Pipeline().clean(table, *sides)
    fixed = [{"de": "Guten Tag", "en": "Hello"}, rows[2]]
    assert columns_of(result.kept) == {"id": [1, 3], "translation": fixed}
    assert types_of(result.kept) == types_of(table)
    assert columns_of(result.rejected)["reason"] == ["empty"]
    assert columns_of(table)["translation"] == rows


@needs_keys_in_order
def test_each_row_may_have_its_own_languages_under_translation(make):
    def rows(*texts):
        return [dict.fromkeys(["en", "de", "fr"]) | text for text in texts]

    given = rows({"en": "Yes", "de": " Ja"}, {"en": "Yes ", "fr": "Oui"}, {"en": "Yes", "de": "Jo"})
    result = Pipeline([Dedup(by="src"), Prompt(">>{tgt_code}<<")]).clean(
        make({"translation": given})
    )
    expected = rows({"en": ">>de<< Yes", "de": "Ja"}, {"en": ">>fr<< Yes", "fr": "Oui"})
    assert columns_of(result.kept) == {"translation": expected}
    assert result.report.language_pairs["en-de"]["rejected"] == {"duplicate": 1}


def test_chats(make):
    def chat(*texts):
        return [
            {"role": r, "content": t} for r, t in zip(("user", "assistant"), texts, strict=False)
        ]

    table = make({"messages": [chat("Guten  Tag", "Hello "), chat("Ja"), chat("Ja", "Yes")]})
    result = Pipeline().clean(table)
    assert columns_of(result.kept) == {"messages": [chat("Guten Tag", "Hello"), chat("Ja", "Yes")]}
    assert result.report.rejected == {"malformed_row": 1}


def test_line_breaks_that_are_asked_for(make):
    table = make({"de": ["eins \r\n zwei"], "en": ["one\ntwo"]})
    kept = Pipeline([KeepNewlines(), Prompt(r"Say:\n{src}")]).clean(table).kept
    assert "\r" not in columns_of(kept)["de"][0]
    assert columns_of(kept)["de"][0].startswith("Say:\neins\n")
    assert columns_of(kept)["en"] == ["one\ntwo"]


def test_a_column_of_scores(make):
    table = make({"de": list("abcd"), "en": list("wxyz"), "q": [0.2, 0.9, None, 0.5]})
    result = Pipeline([KeepBest("2")]).clean(table, input=Input(score_col="q"))
    assert columns_of(result.kept)["de"] == ["b", "d"]
    assert columns_of(result.rejected)["reason"] == ["not_best", "malformed_row"]
    assert result.scores.tolist() == [0.9, 0.5]
    assert Pipeline().clean(table).scores is None


def test_one_sided_text(make):
    table = make({"n": [1, 2, 3, 4], "text": ["a  b", None, "a b", "c"]})
    for sides in (), ("text",):
        result = Pipeline([Dedup()]).clean(table, *sides, input=Input(mono=True))
        assert columns_of(result.kept) == {"n": [1, 4], "text": ["a b", "c"]}
        assert columns_of(result.rejected)["reason"] == ["empty", "duplicate"]


def test_documents_by_a_column(make):
    table = make({"doc": [7, 7, 7, 8], "de": ["a", "", "c", "d"], "en": list("wxyz")})
    dropped = Pipeline([Documents("drop")]).clean(table, input=Input(documents="doc"))
    assert columns_of(dropped.kept)["de"] == ["d"]
    split = Pipeline([Documents("split")]).clean(table, input=Input(documents="doc"))
    assert columns_of(split.kept)["document"] == [0, 1, 2]


def test_one_blank_row_stays_between_documents(make):
    table = make(
        {"de": ["", "a", "", None, "x", "", "b", ""], "en": ["", "A", "", "", "", "", "B", ""]}
    )
    result = Pipeline().clean(table, input=Input(documents="blank"))
    assert columns_of(result.kept) == {"de": ["a", "", "b"], "en": ["A", "", "B"]}
    assert (result.report.read, len(result.rejected)) == (3, 1)


def test_no_column_is_overwritten(make):
    table = make({"de": [""], "en": ["x"], "reason": ["mine"], "reason_": [1], "value": [2]})
    result = Pipeline().clean(table, "de", "en")
    rejected = columns_of(result.rejected)
    assert list(rejected)[2:] == [
        "reason",
        "reason_",
        "value",
        "reason__",
        "side",
        "value_",
        "limit",
    ]
    assert (rejected["reason"], rejected["reason__"]) == (["mine"], ["empty"])
    assert "the table has a column 'reason', so the new one is 'reason__'" in result.report.notes


def test_nothing_to_read_keep_or_reject(make):
    for columns, kept in ({"de": [], "en": []}, 0), ({"de": ["ja"], "en": ["yes"]}, 1):
        result = Pipeline([Dedup()]).clean(make(columns), "de", "en")
        assert (len(result.kept), len(result.rejected), result.report.read) == (kept, 0, kept)
    result = Pipeline().clean(make({"de": [None, None], "en": ["a", "b"]}), "de", "en")
    assert (len(result.kept), result.report.rejected) == (0, {"empty": 2})


def test_errors_and_warnings_name_parameters(make):
    table = make({"a": ["eins zwei"], "b": ["one two"], "c": ["un deux"]})
    with pytest.raises(InputError, match=r"'a', 'b', 'c'\. Choose with src and tgt$"):
        Pipeline().clean(table)
    with pytest.raises(InputError, match="cannot find both the columns 'a' and 'x'"):
        Pipeline().clean(table, "a", "x")
    with pytest.raises(InputError, match=r"'q', which Input\.score_col names"):
        Pipeline().clean(table, "a", "b", input=Input(score_col="q"))
    (warning,) = Pipeline([Length(max_len=1)]).clean(table, "a", "b").report.warnings
    assert "than Length.max_len allows" in warning


def test_the_other_methods_point_to_clean(make):
    table = make({"de": ["ja"], "en": ["yes"]})
    for method in Pipeline().run, Pipeline().stream:
        with pytest.raises(InputError, match=r"pipeline\.clean\(table"):
            method(table)


def test_what_clean_cannot_take():
    frame = pl.DataFrame({"de": ["ja"], "en": ["yes"]})
    with pytest.raises(InputError, match=r"collect\(\)"):
        Pipeline().clean(frame.lazy())
    with pytest.raises(InputError, match=r"not a str; Pipeline\.run takes files"):
        Pipeline().clean("a.tsv")
    with pytest.raises(SettingsError, match="both src and tgt"):
        Pipeline().clean(frame, "de")
    with pytest.raises(SettingsError, match=r"Input\.header is for files"):
        Pipeline().clean(frame, input=Input(header="yes"))
    with pytest.raises(SettingsError, match=r"Prompt\.system"):
        Pipeline([Prompt(system="Translate.")]).clean(frame)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_library_works_without_the_others(folder, library):
    absent = {"pandas", "polars", "pyarrow", "datasets"} - {library}
    program = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
from {library} import DataFrame
from corpusclean import Pipeline
frame = DataFrame({{"de": [" ja", None], "en": ["yes", "no"]}})
result = Pipeline().clean(frame)
print(*result.kept["de"], *result.rejected["reason"], result.kept["de"].dtype == frame["de"].dtype)
"""
    result = shell(f"python {write('alone.py', program)}")
    assert result.stdout == b"ja empty True\n", result.stderr


def test_odd_cells_of_pandas():
    cells = [None, math.nan, pd.NA, pd.NaT, 7, b"x", ["a"], "a\ud800", "x" * (2 << 20), "ja "]
    frame = pd.DataFrame({"de": pd.Series(cells, dtype=object), "en": "yes"})
    result = Pipeline().clean(frame, "de", "en")
    expected = [*["empty"] * 4, *["malformed_row"] * 3, "invalid_utf8", "line_too_big"]
    assert result.rejected["reason"].tolist() == expected
    assert result.rejected["de"].tolist()[4:] == cells[4:-1]
    assert result.kept["de"].tolist() == ["ja"]
