import json
import random
from pathlib import Path

import pytest

from corpusclean import CorpusCleanError, InputError, SettingsError
from corpusclean.tokens.model_file import ModelFile
from corpusclean.tokens.trainers import NO_TRAINER, TRAINERS
from corpusclean.tokens.vocabularies import READERS, read_vocabulary
from tests.tokens.support import sentencepiece_proto

BERT = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"
SOCKEYE = {"<pad>": 0, "<unk>": 1, "<s>": 2, "</s>": 3}
YAML = "</s>: 0\n<unk>: 1\n"

# A file's name and content; its format, the ids of "mill" and of unknown tokens, and its size.
SAMPLES = [
    ("dict.en.txt", "the 9\nmill 4\n", ("fairseq", 5, 3, 6)),
    ("dict.txt", "mill 9\n<unk> 1 #fairseq:overwrite\n", ("fairseq", 4, 5, 6)),
    ("dict.txt", " 9\na b\u2028 3\nmill 1  \n", ("fairseq", 6, 3, 7)),
    ("v.yml", YAML + "mill: 7\nmill: 2\n", ("marian", 7, 1, 8)),
    ("v.yaml", "# made by hand\n---\neos: 0\nUNK: 1\n'mill': 2 # last\n", ("marian", 2, 1, 3)),
    ("v.yml", "mill: 2\n", ("marian", 2, 1, 3)),
    ("v.yml", '{"</s>": 0,\n <unk>: 1, "mill":2}', ("marian", 2, 1, 3)),
    ("vocab.json", '{"<unk>": 5, "mill": 2, "</s>": 3, "a": 0, "b": 1}', ("json", 2, 5, 6)),
    ("vocab.src.0.json", json.dumps(SOCKEYE | {"mill": 4}, indent=1), ("sockeye", 4, 1, 5)),
    ("m.vocab", "<unk>\t0\n<s>\t0\n</s>\t0\nmill\t-3.5\n", ("sentencepiece", 3, 0, 4)),
    ("vocab.txt", BERT + "\nmill\n", ("bert", 6, 1, 7)),
    ("vocab.txt", BERT + "mill\t8\nmill\t40\n", ("ernie", 40, 1, 41)),
]
OPENNMT = [
    ("src.vocab", "the\t9\nmill\t4\n", ("opennmt", 5, 0, 8)),
    ("words", "the\n<unk>\nmill\n", ("opennmt", 5, 4, 8)),
    ("words", "the\nmill\nmill\n", ("opennmt", 4, 0, 8)),
]


def read(name, content, trainer=None, format=None):
    data = content if isinstance(content, bytes) else content.encode()
    return read_vocabulary(ModelFile(Path(name), data), format, TRAINERS.get(trainer, NO_TRAINER))


def summary(vocabulary):
    return vocabulary.format, vocabulary.ids["mill"], vocabulary.unknown, vocabulary.size


@pytest.mark.parametrize(("name", "content", "expected"), SAMPLES + OPENNMT)
def test_ids_are_the_trainers(name, content, expected):
    assert summary(read(name, content)) == expected


@pytest.mark.parametrize(("name", "content", "expected"), SAMPLES)
def test_line_ends_change_nothing(name, content, expected):
    assert summary(read(name, content.replace("\n", "\r\n"))) == expected
    assert summary(read(name, content.rstrip("\n"))) == expected


@pytest.mark.parametrize(("name", "content", "expected"), SAMPLES + OPENNMT)
def test_byte_order_mark_is_skipped_where_the_trainer_skips_it(name, content, expected):
    if expected[0] == "marian":
        assert summary(read(name, "\ufeff" + content)) == expected
    else:
        with pytest.raises(InputError, match="line 1: the file starts with a byte order mark"):
            read(name, "\ufeff" + content)


def test_opennmt_loses_a_last_line_without_line_end():
    vocabulary = read("words", "the\t9\nmill\t4")
    assert "mill" not in vocabulary.ids
    assert "ignores the last line" in vocabulary.notes[0]


def test_yaml_keys_are_never_typed():
    bare = ["yes", "007", "1.0", "<<", "=", "---", "a:b", 'a"', "\\", "a\u2028b", "a#"]
    quoted = {r'"\"\\"': '"\\', r'"\x92"': "\x92", r'"\u00e9"': "é", '"null"': "null", '": "': ": "}
    keys = [*bare, *quoted, "? " + "x" * 2000 + "\n"]
    content = YAML + "".join(f"{key}: {id_}\n" for id_, key in enumerate(keys, 2))
    vocabulary = read("v.yml", content.encode() + b"\xc1\xbf: 99\n")
    assert list(vocabulary.ids)[2:-1] == [*bare, *quoted.values(), "x" * 2000]
    assert vocabulary.size == 100


@pytest.mark.parametrize(
    ("name", "content", "trainer", "message"),
    [
        ("dict.txt", "a 1\nb\t1\n", None, "line 2: expected a token, a space and a count"),
        ("dict.txt", "a 1\n\nb 1\n", None, "line 2"),
        ("dict.txt", "a 1\na 1\n", None, "line 2: fairseq already has"),
        ("dict.txt", "<unk> 1\n", None, "line 1: fairseq already has"),
        ("dict.txt", b"a 1\n\xe4 1\n", None, "line 2: the text is not UTF-8"),
        ("dict.txt", "a 1\n".encode("utf-16"), None, "UTF-16"),
        ("dict.txt", "", None, "empty"),
        ("m.vocab", "<unk>\t0\n", "fairseq", "line 1"),
        ("v.yml", YAML + "null: 2\n", None, "line 3: .* unless it is quoted"),
        ("v.yml", YAML + "a: -2\n", None, "line 3: expected"),
        ("v.yml", YAML + '"a: 2\n', None, "line 3"),
        ("v.yml", YAML + "漢" * 342 + ": 2\n", None, "line 3: .* more than 1024 bytes"),
        ("v.yml", "a: 0\nb: 1\n", None, "lacks </s>, <unk>"),
        ("v.json", json.dumps({"a": 0, "😀": 2}, indent=0), "marian", "line 3: .* surrogate"),
        ("v.json", '{"a": 0,\n"b": 1', "marian", "line 2"),
        ("v.txt", "</s>\n<unk>\n\na\n", "marian", "line 3: .* blank"),
        ("v.txt", "</s>\n<unk>\na\na\n", None, "line 4: .* repeated"),
        ("v", "a\t2\nb\n", "opennmt", "line 2"),
        ("v", "a\t2\r\nb\t1\r\n", "opennmt", "CRLF"),
        ("v.json", json.dumps(SOCKEYE | {"a": 5}, indent=0), "sockeye", "line 6: .* no gap"),
        ("v.json", json.dumps(SOCKEYE | {"<s>": 7}, indent=0), "sockeye", "line 4: .* id 2"),
        ("v.json", '{"<unk>": 0,\n"a": "1"}', None, "line 2: expected an id"),
        ("v.json", '{"<unk>": 0,\n', None, "line 2: this is not JSON"),
        ("vocab.txt", BERT + "a\t1\t2\n", None, "line 6: .* three fields"),
        ("vocab.txt", "[UNK]\n", "palm", r"lacks \[PAD\]"),
        ("m.model", sentencepiece_proto()[:500], None, "damaged"),
        ("m.spm", "version https://git-lfs.github.com/spec/v1\n", None, "Git LFS"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_an_error_with_its_line(name, content, trainer, message):
    with pytest.raises(InputError, match=message) as caught:
        read(name, content, trainer)
    assert str(caught.value).startswith(name)


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("counts", "mill 4\n", {"fairseq": 3, "opennmt": 0}),
        ("list.txt", "</s>\n<unk>\nmill\n", {"marian": 1, "opennmt": 3}),
        ("v.json", '{"</s>": 0, "a": 1, "<unk>": 2, "<unk>": 3}', {"marian": 2, "hf": 3}),
    ],
)
def test_two_readings_stop_the_run_until_one_is_chosen(name, content, ids):
    with pytest.raises(SettingsError, match="can be read in two ways"):
        read(name, content)
    assert {trainer: read(name, content, trainer).unknown for trainer in ids} == ids


def test_the_format_option_overrides_name_and_trainer():
    assert read("dict.txt", "mill 4\n", "fairseq", "opennmt").unknown == 0


@pytest.mark.parametrize(
    ("path", "format", "size", "token", "id_"),
    [
        ("bert/vocab.txt", "bert", 30522, "the", 1996),
        ("ernie/vocab.txt", "ernie", 17964, "的", 5),
        ("fairseq/dict.en.txt", "fairseq", 6632, "the", 6),
        ("marian/wmt.vocab.ende.yml", "marian", 36000, "\x92", 15394),
        ("opennmt/vocab-train.src", "opennmt", 11872, "the", 4),
        ("sentencepiece/sp200.vocab", "sentencepiece", 200, "<de>", 6),
        ("sentencepiece/wmtende.model", "sentencepiece", 32000, "▁a", 17),
        ("sockeye/vocab.src.0.json", "sockeye", None, "meant", 2081),
    ],
)
def test_real_vocabularies(shared_data, path, format, size, token, id_):
    vocabulary = read_vocabulary(ModelFile.read(shared_data / "vocabs" / path), None, NO_TRAINER)
    assert (vocabulary.format, vocabulary.ids[token]) == (format, id_)
    assert vocabulary.size == (size or len(vocabulary.ids))


def mutated(data, chance):
    scraps = [*"\n\r\t :\"'\\{}[],#?-²\0\ufeff", "\\x", "\\U99999999", "\\ud800", "9" * 5000, "? "]
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randint(0, len(data))
        scrap = chance.choice([b"", chance.randbytes(1), chance.choice(scraps).encode()])
        data[at : at + chance.choice([0, 0, 1, 3, 50])] = scrap
    return bytes(data)


def test_any_text_ends_in_a_vocabulary_or_a_typed_error():
    chance, outcomes = random.Random(7), set()
    for _ in range(6000):
        name, content, _ = chance.choice(SAMPLES + OPENNMT)
        format = chance.choice([None] * 8 + list(READERS))
        try:
            vocabulary = read(name, mutated(content.encode(), chance), format=format)
        except CorpusCleanError as error:
            outcomes.add(type(error))
        else:
            assert all(0 <= id_ < vocabulary.size for id_ in vocabulary.ids.values())
            outcomes.add(vocabulary.format)
    assert outcomes >= {InputError, *READERS}


def test_any_damage_to_a_model_ends_in_a_vocabulary_or_a_typed_error():
    chance, proto, outcomes = random.Random(7), sentencepiece_proto(), set()
    for _ in range(60):
        data = bytearray(proto)
        for _ in range(chance.choice([1, 200])):
            data[chance.randrange(chance.choice([1500, len(data)]))] = chance.randrange(256)
        try:
            outcomes.add(read("m.model", bytes(data)).format)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"sentencepiece", "refused"}
