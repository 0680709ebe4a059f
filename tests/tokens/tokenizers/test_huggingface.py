import json
import subprocess
import sys

import pytest

from corpusclean import InputError, Length, Model, SettingsError, Write
from corpusclean.tokens.model_config import ModelConfig
from tests.tokens.support import (
    WORDS,
    clean,
    reasons,
    saved,
    sentencepiece_proto,
    sentences,
    word_tokenizer,
    words,
)

pytest.importorskip("tokenizers")

TRICKY = [
    "a </s> the<unk>mill <pad>",
    ">>de<< the mill",
    "the >>de<<",
    "ﷺ 漢字 mill",
    "a new_one a",
]


def test_stored_truncation_and_padding_are_turned_off(tmp_path):
    tokenizer = word_tokenizer()
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=4)
    model = Model(tokenizer=saved(tmp_path / "tokenizer.json", tokenizer.to_str()))
    pairs = [(words(count), words(2)) for count in (1, 2, 6, 7)]
    assert reasons(pairs, Length(min_len=2, max_len=6), model=model) == [
        "too_short",
        None,
        None,
        "too_long",
    ]


def test_a_folder_gives_special_tokens_positions_and_rows(tmp_path):
    tokenizer = word_tokenizer()
    config = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 8}
    tokenizer.add_tokens(["<new>"])
    saved(tmp_path / "tokenizer.json", tokenizer.to_str())
    saved(tmp_path / "config.json", json.dumps(config))
    pairs = [(words(7), "a zebra"), ("a", words(8)), ("a<new>", "a")]
    model = Model(tokenizer=f"hf:{tmp_path}", trainer="hf")
    kept, rejections, report = clean(pairs, model=model)
    assert kept == pairs[:1]
    assert rejections[0][1:5] == ("too_long", "tgt", 8, 7)
    assert rejections[1].detail == {"token": "<new>", "id": len(WORDS) + 3}
    assert report.statistics["vocabulary"]["tgt"]["commonest_unknown"] == [["zebra", 1]]
    assert "effective limit is 7 pieces a side" in " ".join(report.notes)


@pytest.mark.parametrize(
    ("content", "message"), [('{\n"model": ', "line 2"), ("{}", "not a tokenizer.json")]
)
def test_a_broken_tokenizer_is_a_typed_error(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        clean([], model=Model(tokenizer=saved(tmp_path / "tokenizer.json", content)))


@pytest.mark.parametrize(
    ("config", "target"),
    [
        ({"model_type": "t5", "n_positions": 512, "is_encoder_decoder": True}, (9, None, False)),
        ({"model_type": "m2m_100", "max_position_embeddings": 8}, (9, None, None)),
        ({"model_type": "mbart", "max_position_embeddings": 8}, (9, 8, None)),
        ({"model_type": "roberta", "max_position_embeddings": 514}, (9, 512, None)),
        ({"decoder_vocab_size": 5, "share_encoder_decoder_embeddings": False}, (5, None, None)),
        ({"decoder": {"vocab_size": 4, "model_type": "gpt2", "n_positions": 6}}, (4, 6, None)),
        ({"model_type": "gemma3", "text_config": {"max_position_embeddings": 7}}, (9, 7, True)),
        ({"model_type": "new", "architectures": ["NewForCausalLM"]}, (9, None, True)),
    ],
)
def test_config_of_the_target_side(tmp_path, config, target):
    saved(tmp_path / "config.json", json.dumps({"vocab_size": 9} | config))
    assert ModelConfig.in_folder(tmp_path, 1)[1:] == target


def assert_same_ids_and_tight_limit(name, theirs, texts):
    """Our ids are theirs without the special tokens, for which we allow exactly."""
    model, pairs = Model(tokenizer=f"hf:{name}", trainer="hf"), [(text, text) for text in texts]
    kept, _, _ = clean(pairs, Write("ids"), model=model)
    expected = theirs(texts, text_target=texts, add_special_tokens=False)
    for side, key in enumerate(("input_ids", "labels")):
        assert [list(map(int, pair[side].split())) for pair in kept] == expected[key]
    full = theirs(texts, text_target=texts)
    lengths = [max(map(len, pair)) for pair in zip(full["input_ids"], full["labels"], strict=True)]
    limit = sorted(lengths)[len(lengths) // 2]
    found = reasons(pairs, Length(max_len=limit), model=model)
    assert found == ["too_long" if length > limit else None for length in lengths]


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name",
    ["google-t5/t5-small", pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow)],
)
def test_agrees_with_transformers_on_published_models(name):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(name)
    assert_same_ids_and_tight_limit(name, theirs, TRICKY + sentences(50))


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["marian", "m2m_100"])
def test_agrees_with_transformers_on_sentencepiece_folders(tmp_path, kind):
    from sentencepiece import SentencePieceProcessor
    from transformers import M2M100Tokenizer, MarianTokenizer

    source = saved(tmp_path / "a.spm", sentencepiece_proto())
    target = saved(tmp_path / "b.spm", sentencepiece_proto(model_type="bpe"))
    pieces = SentencePieceProcessor(model_file=source).id_to_piece(list(range(3, 50)))
    tokens = ["<s>", "<pad>", "</s>", "<unk>", ">>de<<", *pieces]
    vocab = saved(tmp_path / "v.json", json.dumps({token: n for n, token in enumerate(tokens)}))
    if kind == "marian":
        theirs = MarianTokenizer(source, target, vocab)
    else:
        theirs = M2M100Tokenizer(vocab, source, src_lang="de", tgt_lang="en")
    theirs.add_tokens(["new_one"])
    theirs.save_pretrained(tmp_path / "model")
    assert_same_ids_and_tight_limit(tmp_path / "model", theirs, TRICKY + sentences(50))


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["t5", "mbart"])
def test_agrees_with_transformers_on_a_lone_sentencepiece_model(tmp_path, kind):
    from transformers import AutoTokenizer

    if kind == "t5":
        proto = sentencepiece_proto(pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
        saved(tmp_path / "spiece.model", proto)
    else:
        saved(tmp_path / "sentencepiece.bpe.model", sentencepiece_proto())
    saved(tmp_path / "config.json", json.dumps({"model_type": kind, "vocab_size": 999}))
    theirs = AutoTokenizer.from_pretrained(tmp_path, src_lang="de_DE", tgt_lang="en_XX")
    texts = ["the </s> old <pad> mill", "the <extra_id_3> mill", *sentences(50)]
    assert_same_ids_and_tight_limit(tmp_path, theirs, texts)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("kind", "languages"),
    [
        ("NllbTokenizer", ("deu_Latn", "eng_Latn")),
        ("MBartTokenizer", ("de_DE", "en_XX")),
        ("MBart50Tokenizer", ("de_DE", "en_XX")),
        ("SeamlessM4TTokenizer", ("deu", "eng")),
    ],
)
def test_language_tokens_count_whatever_the_tokenizer_json_says(tmp_path, kind, languages):
    import transformers

    saved(tmp_path / "sentencepiece.bpe.model", sentencepiece_proto(model_type="bpe"))
    theirs = getattr(transformers, kind).from_pretrained(
        tmp_path, src_lang=languages[0], tgt_lang=languages[1]
    )
    theirs.save_pretrained(tmp_path / "model")
    stored = tmp_path / "model" / "tokenizer.json"
    saved(stored, json.dumps(json.loads(stored.read_bytes()) | {"post_processor": None}))
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path / "model")
    assert_same_ids_and_tight_limit(tmp_path / "model", theirs, sentences(50))


@pytest.mark.heavy
def test_a_model_on_the_hub_needs_no_torch_and_prints_nothing():
    code = """
import sys
from corpusclean import Model, Pipeline, Write
model = Model(tokenizer="hf:google-t5/t5-small")
assert list(Pipeline([Write("tokens")], model=model).stream([("a", "the")]))[0][1] == "\\u2581the"
assert not {"torch", "transformers"} & sys.modules.keys()
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, ""), run.stderr
    assert "Fetching" not in run.stderr


def test_a_later_release_line_of_tokenizers_is_named_as_the_cause(tmp_path, monkeypatch):
    path = saved(tmp_path / "tokenizer.json", word_tokenizer().to_str())
    monkeypatch.setattr("tokenizers.__version__", "1.0.1")
    with pytest.raises(SettingsError, match="pip install 'tokenizers<1'"):
        clean([], model=Model(tokenizer=path))
