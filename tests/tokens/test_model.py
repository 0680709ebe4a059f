import pickle

import pytest
from sentencepiece import SentencePieceProcessor

from corpusclean import InputError, Length, Model, Pipeline, SettingsError, TokenIds, Write
from corpusclean.batch import Batch
from corpusclean.files import line_reader
from corpusclean.stage import Context
from tests.tokens.support import clean, reasons, saved, sentencepiece_proto, sentences, words


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "m.spm", sentencepiece_proto())
    saved(tmp_path / "v.yml", "</s>: 0\n<unk>: 1\nriver: 2\nmill: 3\n")


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"tokenizer": "mosses"}, SettingsError, "did you mean 'moses'"),
        ({"tokenizer": "owner/name"}, SettingsError, "hf:owner/name"),
        ({"tokenizer": "absent.model"}, InputError, "cannot read absent.model"),
        ({"tokenizer": "v.yml"}, SettingsError, "give it as --vocab"),
        ({"tokenizer": "hf:./absent"}, InputError, "neither a folder nor"),
        ({"tokenizer": "hf:."}, InputError, "no tokenizer.json"),
        ({"trainer": "marain"}, SettingsError, "did you mean 'marian'"),
        ({"trainer": "palm"}, SettingsError, "vocab.txt"),
        ({"ids": True}, SettingsError, "needs a bound"),
        ({"vocab_size": 9}, SettingsError, "needs ids to check"),
        ({"vocab_format": "bert"}, SettingsError, "needs a --vocab"),
        ({"vocab": "v.yml", "vocab_size": 1, "trainer": "marian"}, SettingsError, "cuts off"),
        ({"vocab": "m.spm", "tokenizer": "chars", "trainer": "marian"}, SettingsError, "leave out"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        clean([], Length(), model=Model(**settings))


def test_moses_needs_languages():
    with pytest.raises(SettingsError, match="--src-lang"):
        Pipeline(model=Model(tokenizer="moses")).stream([])


def test_marian_counts_the_pieces_of_a_sentencepiece_vocabulary_and_ignores_the_size():
    pairs = [("Brückenmühle", "a")]
    pieces = len(SentencePieceProcessor(model_file="m.spm").encode(pairs[0][0]))
    model = Model(vocab="m.spm", vocab_size=5, trainer="marian")
    assert reasons(pairs, Length(max_len=pieces), model=model) == ["too_long"]
    assert reasons(pairs, Length(max_len=pieces + 1), TokenIds(0.5), model=model) == [None]


def test_marian_gives_sides_that_share_a_vocabulary_the_larger_size():
    model = Model(vocab="v.yml", vocab_size=(3, 4), trainer="marian")
    assert clean([("mill", "mill")], Write("ids"), model=model)[0] == [("3", "3")]


def test_signature_follows_the_config_beside_the_tokenizer(tmp_path):
    signatures = set()
    for size in (80, 90):
        saved(tmp_path / "config.json", f'{{"vocab_size": {size}}}')
        signatures.add(clean([], model=Model(tokenizer="m.spm"))[2].signature)
    assert len(signatures) == 2


def test_a_config_beside_marians_vocabulary_is_not_marians(tmp_path):
    saved(tmp_path / "config.json", '{"vocab_size": 2}')
    assert reasons([("mill", "mill")], model=Model(vocab="v.yml")) == [None]
    assert reasons([("mill", "mill")], model=Model(tokenizer="m.spm")) == ["id_out_of_range"]


def test_prepared_stages_work_where_the_files_are_absent(tmp_path):
    model = Model(tokenizer="m.spm", trainer="fairseq")
    model.prepare((None, None), lambda note: None)
    stages = Length(max_len=9), Write("tokens")
    for stage in stages:
        stage.prepare(Context((None, None), model))
    sent = pickle.dumps(stages)
    (tmp_path / "m.spm").unlink()
    length, write = pickle.loads(sent)
    batch = Batch.of_pairs([("the", "the"), (words(9), "the")])
    failed = [
        (found.reason, list(found.failed)) for found in length.check(batch) if any(found.failed)
    ]
    assert failed == [("too_long", [False, True])]
    assert write.fix(batch.tgt, "tgt").texts == ["▁the", "▁the"]


@pytest.mark.parametrize("max_unk_rate", [1, 0.3])
def test_report_is_the_same_for_any_jobs_and_block_size(tmp_path, monkeypatch, max_unk_rate):
    texts = [f"{text} {chr(0x4E00 + n % 300)}" for n, text in enumerate(sentences(10_000, 3, 6))]
    paths = [saved(tmp_path / f"c.{side}", "\n".join(texts)) for side in ("de", "en")]
    stages = [Length(max_len=45), TokenIds(max_unk_rate), Write("ids")]
    pipeline = Pipeline(stages, model=Model(tokenizer="m.spm"))
    whole = pipeline.run(*paths)
    written = (tmp_path / "c.clean.de").read_bytes()
    monkeypatch.setattr(line_reader, "BLOCK_LINES", 700)
    assert pipeline.run(*paths, jobs=2).to_json() == whole.to_json()
    assert (tmp_path / "c.clean.de").read_bytes() == written
    assert whole.statistics["lengths"]["sampled"]
    assert whole.statistics["vocabulary"]["src"]["sampled"] == (max_unk_rate == 1)
