"""What each library's tables have that the others lack."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from corpusclean import Input, InputError, Pipeline, Prompt, Score

DE, EN, FIXED = ["ja", " nein", None, "ja "], ["yes", "no", "lost", "yes"], ["ja", "nein", "ja"]
KEPT = [0, 1, 3]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([5, 5, 2, 5], name="n"),
        pd.MultiIndex.from_arrays([list("aabb"), [1, 1, 2, 1]], names=["de", "reason"]),
        pd.date_range("2020", periods=4, tz="UTC"),
    ],
)
@pytest.mark.parametrize("kind", [object, "str", "string[python]", pd.ArrowDtype(pa.string())])
def test_pandas_keeps_its_index_and_types(index, kind):
    frame = pd.DataFrame(
        {"n": pd.array([1, None, 3, 4]), "de": pd.Series(DE, dtype=kind), "en": EN}
    )
    frame = frame.assign(label=pd.Categorical(list("abca"), ordered=True), any=[{}, [], 1, None])
    frame.index, frame.columns.name, frame.attrs = index, "fields", {"origin": "crawl"}
    before = frame.copy()
    result = Pipeline().clean(frame, "de", "en")
    expected = frame.take(KEPT)
    expected["de"] = pd.Series(FIXED, expected.index, kind)
    assert_frame_equal(result.kept, expected)
    assert_frame_equal(result.rejected[frame.columns], frame.take([2]))
    assert result.kept.attrs == result.rejected.attrs == {"origin": "crawl"}
    result.kept.iloc[0] = result.kept.iloc[1]
    assert_frame_equal(frame, before)


def test_pandas_categories_grow():
    frame = pd.DataFrame({"de": pd.Categorical(DE, ["ja ", " nein", "ja"], True), "en": EN})
    kept = Pipeline().clean(frame).kept["de"]
    assert (kept.tolist(), kept.cat.ordered) == (FIXED, True)
    assert kept.cat.categories.tolist() == ["ja ", " nein", "ja", "nein"]
    assert len(frame["de"].cat.categories) == 3


def test_pandas_labels_need_not_be_text():
    frame = pd.DataFrame(zip(DE, EN, [1, 0, 1, 1], strict=True))
    kept = Pipeline([Score(min_score=1)]).clean(frame, 0, 1, input=Input(score_col=2)).kept
    assert kept.to_dict("list") == {0: ["ja", "ja"], 1: ["yes", "yes"], 2: [1, 1]}
    frame.columns = pd.MultiIndex.from_tuples([("text", "de"), ("text", "en"), ("side", "n")])
    result = Pipeline().clean(frame, ("text", "de"), ("text", "en"))
    assert result.kept["text", "de"].tolist() == FIXED
    assert result.rejected["side_"].tolist() == ["src"]


def test_pandas_labels_may_repeat_if_they_are_not_used():
    frame = pd.DataFrame(zip(DE, EN, "abcd", "efgh", strict=True), columns=["de", "en", "x", "x"])
    assert Pipeline().clean(frame, "de", "en").kept.iloc[1].tolist() == ["nein", "no", "b", "f"]
    with pytest.raises(InputError, match="two columns that are named 'x'"):
        Pipeline().clean(frame, "de", "x")


def test_pandas_objects_that_rows_share_or_that_come_late():
    shared = {"en": "Yes", "de": "Ja"}
    frame = pd.DataFrame({"translation": [*[shared] * 1100, {"en": "Yes", "fr": "Oui"}, None]})
    result = Pipeline([Prompt("{tgt_code}:")]).clean(frame)
    expected = [{"en": "de: Yes", "de": "Ja"}, {"en": "fr: Yes", "fr": "Oui"}]
    assert result.kept["translation"].tolist()[-2:] == expected
    assert (shared["en"], len(result.rejected)) == ("Yes", 1)


def test_polars_categories_grow():
    for kind, grown in [
        (pl.Categorical, pl.Categorical),
        (pl.Enum(["ja ", " nein", "ja"]), pl.Enum(["ja ", " nein", "ja", "nein"])),
    ]:
        kept = Pipeline().clean(pl.DataFrame({"de": pl.Series(DE, dtype=kind), "en": EN})).kept
        assert (kept["de"].to_list(), kept["de"].dtype) == (FIXED, grown)


@pytest.mark.parametrize(
    "kind",
    [
        pa.large_string(),
        pa.string_view(),
        pa.dictionary(pa.int8(), pa.string()),
        pa.dictionary(pa.int32(), pa.string(), ordered=True),
    ],
)
def test_arrow_keeps_its_schema(kind):
    fields = [pa.field("de", kind, metadata={"a": "b"}), pa.field("en", kind, nullable=False)]
    schema = pa.schema([*fields, ("at", pa.timestamp("ns"))], {"origin": "crawl"})
    table = pa.table([DE, EN, [1, 2, 3, 4]], schema.names).cast(schema)
    result = Pipeline().clean(table)
    result.kept.validate(full=True)
    assert result.kept.schema.equals(schema, check_metadata=True)
    assert result.kept["de"].to_pylist() == FIXED
    assert result.rejected.select(schema.names).schema.equals(schema, check_metadata=True)


def test_an_arrow_dictionary_outgrows_its_indices():
    texts = [f"{number} " for number in range(120)]
    table = pa.table({"de": pa.array(texts, pa.dictionary(pa.int8(), pa.string())), "en": texts})
    assert Pipeline().clean(table, "de", "en").kept["de"].to_pylist() == [t.strip() for t in texts]


def test_arrow_text_that_is_not_utf8_and_a_missing_object():
    de = pa.array([b"\xff", b"ja ", b"hidden"]).view(pa.string())
    is_null = pa.array([False, False, True])
    cells = pa.StructArray.from_arrays([de, pa.array(list("abc"))], ["de", "en"], mask=is_null)
    result = Pipeline().clean(pa.table({"translation": cells}))
    assert result.rejected["reason"].to_pylist() == ["invalid_utf8", "empty"]
    assert result.kept["translation"].to_pylist() == [{"de": "ja", "en": "b"}]


def test_a_data_set_keeps_its_features_order_and_format(folder):
    datasets = pytest.importorskip("datasets")
    features = datasets.Features(
        label=datasets.ClassLabel(names=list("abcd")),
        translation=datasets.Translation(["de", "en"]),
    )
    rows = [{"de": de, "en": en} for de, en in zip(DE, EN, strict=True)]
    columns = {"label": [0, 1, 2, 3], "translation": rows}
    datasets.Dataset.from_dict(columns, features, split="train").save_to_disk("saved")
    dataset = datasets.load_from_disk("saved").select([3, 2, 1, 1]).with_format("numpy")
    result = Pipeline().clean(dataset)
    assert (result.kept.features, result.kept.split) == (features, "train")
    assert result.kept.format == dataset.format
    assert [row["translation"]["de"] for row in result.kept] == ["ja", "nein", "nein"]
    assert (result.rejected[0]["label"], result.rejected[0]["reason"]) == (2, "empty")
    result.rejected.save_to_disk("rejected")
    assert datasets.load_from_disk("rejected").features["label"] == features["label"]
    with pytest.raises(InputError, match="one of its splits"):
        Pipeline().clean(datasets.DatasetDict(train=dataset))


def test_pandas_sparse_text():
    frame = pd.DataFrame({"de": pd.arrays.SparseArray(DE), "en": EN})
    kept = Pipeline().clean(frame).kept["de"]
    assert (kept.tolist(), kept.dtype) == (FIXED, frame["de"].dtype)
