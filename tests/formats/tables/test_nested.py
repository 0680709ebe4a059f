"""JSON Lines, JSON arrays, chats and Parquet."""

import json
import random
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusclean import InputError
from corpusclean.formats.chunk import join_lines
from corpusclean.formats.tables.json_text import MAX_DEPTH, pick_columns, record_of
from corpusclean.text.lines import Block, Lines
from tests.formats.tables.reading import field, findings, jsonl, opened, pairs, shouted, written
from tests.helpers import cli, needs_keys_in_order, shell, write
from tests.inputs import sentences

pytestmark = pytest.mark.usefixtures("folder")


def saved(name, rows, **options):
    if name.endswith("parquet"):
        pq.write_table(pa.Table.from_struct_array(pa.array(rows)), name)
        return opened(name, **options)
    return opened(name, jsonl(rows), **options)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_an_array(indent, tiny_blocks):
    rng = random.Random(0)
    texts = ["a" + "".join(rng.choices('\\"[]{},\t ä', k=rng.randrange(9))) for _ in range(300)]
    rows = [{"fr": text, "en": "b", "n": [1, {}]} for text in texts]
    corpus = opened("a.json", f"\ufeff\n{json.dumps(rows, indent=indent, ensure_ascii=False)}\n\n")
    assert (pairs(corpus), findings(corpus)) == ([(text, "b") for text in texts], [])
    assert written(corpus, "jsonl") == jsonl(rows)


def test_arrays_that_are_odd():
    assert pairs(opened("a.json", "[ ]")) == []
    assert pairs(opened("a.json", '[["Oui", "Yes"]]')) == [("Oui", "Yes")]
    corpus = opened("a.json", '[{"de": "a", "en": "b"}, 3, {"de": x}, {"de": "c", "en": "d"}]')
    assert findings(corpus) == [(2, "malformed_row"), (3, "malformed_row")]
    piped = shell("cat a.json | corpusclean - --format jsonl").stdout.decode()
    assert piped == jsonl([{"de": "a", "en": "b"}, {"de": "c", "en": "d"}])


def test_other_fields_keep_their_bytes():
    row = '{"x":1e999, "de" :"%s","n":[12345678901234567890123.10,NaN],"en":"b","de2":"\\u00e4"}\n'
    assert written(opened("a.jsonl", row % "a"), "jsonl", shouted) == row % "A"


def test_one_limit_on_nesting():
    depths = MAX_DEPTH - 1, MAX_DEPTH, 5000
    rows = [f'{{"de": "{"[" * 200}", "en": "b", "x": {"[" * n}{"]" * n}}}\n' for n in depths]
    assert findings(opened("a.jsonl", "".join(rows))) == [
        (2, "malformed_row"),
        (3, "malformed_row"),
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@needs_keys_in_order
def test_a_list_index_in_a_key(name):
    rows = [{"turns": [{"text": "a", "by": "x y"}, {"text": "b", "by": "z"}]}, {"turns": []}]
    corpus = saved(name, rows, src_col="turns.0.text", tgt_col="turns.1.text")
    assert (pairs(corpus), findings(corpus)) == ([("a", "b")], [(2, "malformed_row")])
    assert written(corpus, "jsonl", shouted) == jsonl(rows[:1]).replace('"a"', '"A"')
    assert written(corpus, "csv") == "turns.0.text,turns.1.text,turns.0.by,turns.1.by\na,b,x y,z\n"
    assert "'A'" in str(pq.read_table(written(corpus, "parquet", shouted)).to_pylist())


def chat(*turns, **others):
    roles = {"s": "system", "u": "user", "a": "assistant"}
    return {"messages": [{"role": roles[t[0].lower()], "content": t} for t in turns], **others}


def with_system(batch):
    batch.ledger.fields["system"] = Lines.of_texts(["s\nnew"] * len(batch.ledger))
    return batch


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@needs_keys_in_order
def test_chats_keep_their_turns_and_fields(name):
    corpus = saved(
        name, [chat("s", "u1", "a1", "u2", "a2", n=1), chat("u", "a", n=2), chat("u", n=3)]
    )
    assert (pairs(corpus), findings(corpus)) == ([("u2", "a2"), ("u", "a")], [(3, "malformed_row")])
    assert corpus.format == ("chat" if name == "a.jsonl" else "parquet")
    expected = [chat("s", "u1", "a1", "U2", "a2", n=1), chat("U", "a", n=2)]
    assert written(corpus, "chat", shouted) == written(corpus, "jsonl", shouted) == jsonl(expected)
    assert written(corpus, "chat", with_system) == jsonl(
        [chat("s\nnew", "u1", "a1", "u2", "a2", n=1), chat("s\nnew", "u", "a", n=2)]
    )
    with pytest.raises(InputError, match="line 1 is a chat with more turns"):
        written(corpus, "csv")
    if name == "a.parquet":
        assert pq.read_table(written(corpus, "parquet", shouted)).to_pylist() == expected


def test_any_input_becomes_a_chat():
    corpus = saved("a.jsonl", [{"n": 1, "translation": {"de": "u\n{x}", "en": "a"}}])
    assert written(corpus, "chat", with_system) == jsonl([chat("s\nnew", "u\n{x}", "a", n=1)])
    turns = [{"from": "human", "value": "u"}, {"from": "gpt", "value": "a"}]
    assert written(saved("a.jsonl", [{"conversations": turns}]), "chat") == jsonl([chat("u", "a")])


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_turns_under_prompt_and_completion(name):
    chats = [chat("s", "u1", "a1", "u2", "a2"), chat("u", "a")]
    turns = [own["messages"] for own in chats]
    corpus = saved(name, [{"prompt": own[:-1], "completion": own[-1:]} for own in turns])
    assert pairs(corpus) == [("u2", "a2"), ("u", "a")]
    assert written(corpus, "chat") == jsonl(chats)


@pytest.mark.parametrize("second", [{"de": "u", "en": "a"}, chat("u", "a")])
def test_a_recipe_keeps_the_turns_of_chats_in_any_form(second):
    texts = "u1", "a1", "u2", "a2"
    turns = [{"from": {"u": "human", "a": "gpt"}[text[0]], "value": text} for text in texts]
    write("a.jsonl", jsonl([{"conversations": turns}]))
    write("b.jsonl", jsonl([second]))
    write("c.toml", "".join(f'[[corpus]]\nname = "{n}"\nfiles = ["{n}.jsonl"]\n' for n in "ab"))
    said = cli("--config", "c.toml", "--out-format", "chat").stderr
    assert Path("clean.jsonl").read_text() == jsonl([chat(*texts), chat("u", "a")])
    assert "last exchange" not in said
    result = cli("--config", "c.toml", "-o", "text")
    assert (result.exit_code > 0, "--out-format chat" in result.stderr) == (True, True)


def test_a_test_sentence_in_an_earlier_turn_is_excluded():
    write("a.jsonl", jsonl([chat("u1", "a1", "u2", "a2"), chat("u", "a")]))
    cli("a.jsonl", "--exclude", write("test.en", "a1"))
    assert Path("a.clean.jsonl").read_text() == jsonl([chat("u", "a")])


def test_an_instruction_that_a_chat_leaves_out_is_a_warning():
    write("b.jsonl", jsonl([{"instruction": "Translate.", "de": "u", "en": "a"}]))
    assert "beside the turns" in cli("b.jsonl", "--out-format", "chat").stderr
    assert "warning" not in cli("b.jsonl", "--out-format", "chat", "--prompt", "Do:").stderr


@pytest.mark.parametrize(
    "keys", ["completion prompt", "output input", "targets inputs", "reference source", "tgt text"]
)
def test_sorted_keys_do_not_turn_a_pair_round(keys):
    row = dict(zip(keys.split(), ["It is raining.", "Es regnet."], strict=True))
    assert pairs(saved("a.jsonl", [row])) == [("Es regnet.", "It is raining.")]


@pytest.mark.parametrize(("indent", "size"), [(None, 3), (2, 60)])
@pytest.mark.parametrize("orient", ["columns", "split", "index", "table", "records"])
def test_a_table_in_one_object(orient, indent, size):
    frame = pd.DataFrame(sentences.sides("de", "en", size), columns=["de", "en"])
    frame.to_json("a.json", orient=orient, indent=indent)
    assert pairs(opened("a.json")) == sentences.sides("de", "en", size)
    assert pairs(opened("a.json", src_col="en", tgt_col="de")) == sentences.sides("en", "de", size)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_a_line_break_is_written_as_one(kind):
    corpus = saved("a.parquet", [{"de": "a\nb", "en": "c"}])
    data = written(corpus, kind, shouted)
    text = str(pq.read_table(data).to_pylist()) if kind == "parquet" else data
    assert ("A\nB" if kind == "csv" else "A\\nB") in text


MANY = [{"de": "d", "en": "e"}, {"en": "e", "zh": "z"}, {"fr": "f", "en": "e"}]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_each_row_has_its_own_languages(name):
    corpus = saved(name, [{"translation": texts, "n": 1} for texts in MANY])
    assert corpus.readers[0].has_many_languages
    assert pairs(corpus) == [("d", "e"), ("z", "e"), ("f", "e")]
    assert (field(corpus, "src_lang"), field(corpus, "tgt_lang")) == (
        ["de", "zh", "fr"],
        ["en"] * 3,
    )
    assert written(corpus, "tsv").startswith("src\ttgt\tsrc_lang\ttgt_lang\tn\nd\te\tde\ten\t1\n")
    back = written(corpus, corpus.format, shouted)
    rows = (
        pq.read_table(back).to_pylist()
        if name == "a.parquet"
        else map(json.loads, back.splitlines())
    )
    assert [{k: v for k, v in row["translation"].items() if v} for row in rows] == [
        {k: v if k == "en" else v.upper() for k, v in texts.items()} for texts in MANY
    ]


def test_other_languages_may_come_late():
    corpus = saved("a.jsonl", [{"translation": texts} for texts in MANY[:1] * 1500 + MANY[1:]])
    assert (findings(corpus), field(corpus, "src_lang")[-3:]) == ([], ["de", "zh", "fr"])
    assert written(corpus, "jsonl", shouted).endswith('{"translation": {"fr": "F", "en": "e"}}\n')
    with pytest.raises(InputError, match="line 1501"):
        written(corpus, "csv")


def test_a_late_member_is_never_lost():
    rows = [{"de": "a", "en": "b", "m": {"x": 1, "y": [{"p": 1}]}}] * 1500
    late = {"de": "a", "en": "b", "m": {"y": [{"p": 1, "q": 2}]}}
    with pytest.raises(InputError, match=r"m\.y\.q"):
        written(saved("a.jsonl", [*rows, late]), "parquet")


def test_parquet_dictionaries_of_many_files():
    for part in "01":
        tags = pa.array([f"{part}{n}" for n in range(100)]).cast(
            pa.dictionary(pa.int8(), pa.string())
        )
        pq.write_table(
            pa.table({"de": ["a"] * 100, "en": ["b"] * 100, "tag": tags}), f"{part}.parquet"
        )
    tags = pq.read_table(written(opened("?.parquet"), "parquet"))["tag"]
    assert len(set(tags.to_pylist())) == 200


def test_parquet_with_unusual_types():
    table = pa.table(
        {
            "de": pa.array(["a", None], pa.string_view()),
            "en": pa.array(["b", "c"]).dictionary_encode(),
            "x": [[float("nan"), float("inf")], []],
            "raw": pa.array([b"\xff", b""], pa.binary_view()),
            "fine": pa.array([1, 0], pa.timestamp("ns")),
            "late": pa.array([3_000_000, 0], pa.date32()),
        }
    )
    pq.write_table(table, "a.parquet")
    corpus = opened("a.parquet")

    def first(batch):
        return shouted(batch.take(batch.rows == 0))

    back = pq.read_table(written(corpus, "parquet", first))
    assert (back.schema.types, back["de"].to_pylist()) == (pq.read_schema("a.parquet").types, ["A"])
    assert json.loads(written(corpus, "jsonl", first)) == {
        "de": "A",
        "en": "b",
        "x": [None, None],
        "raw": "/w==",
        "fine": "1970-01-01 00:00:00.000000001",
        "late": "10183-09-21",
    }
    write("pandas.py", "raise ImportError")
    line = "PYTHONPATH=.:$PYTHONPATH corpusclean a.parquet --out-format jsonl -o -"
    assert b".000000001" in shell(line).stdout


def test_the_fast_parser_takes_only_what_the_standard_one_reads_alike():
    rng = random.Random(0)
    seed = b'{"x": ["\\u00e4", -1.5e3, {"y": null}], "de": "a\\"\\n\\ud83d\\ude00", "en": "b c"}'
    splinters = [*(bytes([byte]) for byte in b'"\\{}[],:0.e-u \t\r\0\xff'), b"", b"\\ud800", seed]
    rows = []
    for _ in range(20_000):
        at = rng.randrange(len(seed) + 1)
        rows.append(seed[:at] + rng.choice(splinters) + seed[at + rng.randrange(3) :])
    for lines in [rows, *([seed, row] for row in rows[:500])]:
        usual, sides = pick_columns(
            Lines.of_block(Block(join_lines(lines))), [("de",), ("en",)], False
        )
        records = [record_of(lines[row]) for row in usual]
        assert records
        for side, name in zip(sides, ("de", "en"), strict=True):
            assert side.texts == [record[name].replace("\n", "\r") for record in records]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_one_language_given_keeps_its_side(name):
    rows = [{"translation": texts} for texts in [*MANY, {"de": "d", "fr": "f"}]]
    corpus = saved(name, rows, languages=("en", None))
    assert pairs(corpus) == [("e", "d"), ("e", "z"), ("e", "f")]
    assert field(corpus, "tgt_lang") == ["de", "zh", "fr"]
    assert findings(corpus) == [(4, "wrong_language")]
    assert pairs(opened(name, languages=(None, "deu"))) == [("e", "d"), ("f", "d")]
    with pytest.raises(InputError, match="--src-col"):
        opened(name, languages=("th", None))


def test_languages_given_when_others_come_late():
    rows = [{"translation": texts} for texts in [*MANY[:1] * 1500, MANY[1], {"de": "d", "fr": "f"}]]
    corpus = saved("a.jsonl", rows, languages=("en", None))
    assert (pairs(corpus)[-2:], findings(corpus)) == (
        [("e", "d"), ("e", "z")],
        [(1502, "wrong_language")],
    )
    corpus = opened("a.jsonl", languages=("en", "de"))
    assert findings(corpus) == [(1501, "wrong_language"), (1502, "wrong_language")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@needs_keys_in_order
def test_a_chat_whose_content_is_a_list_of_parts(name):
    def parted(*turns):
        record = chat(*turns)
        for turn in record["messages"]:
            turn["content"] = [{"type": "text", "text": text} for text in turn["content"].split()]
        return record

    corpus = saved(name, [parted("s", "u", "a"), parted("u1 u2", "a")])
    assert (pairs(corpus), findings(corpus)) == ([("u", "a")], [(2, "malformed_row")])
    assert written(corpus, "chat", shouted) == jsonl([parted("s", "U", "a")])
    assert written(corpus, "csv") == "src,tgt,system\nu,a,s\n"


def test_the_index_of_pandas_stays_in_parquet():
    corpus = saved("a.parquet", [{"de": "u", "en": "a", "__index_level_0__": 9}])
    assert written(corpus, "chat") == jsonl([chat("u", "a")])
    assert written(corpus, "csv") == "de,en\nu,a\n"
    assert pq.read_table(written(corpus, "parquet"))["__index_level_0__"].to_pylist() == [9]
