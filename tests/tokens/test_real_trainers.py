"""Real trainers fail on a poisoned corpus, take all that is kept of it, and not a token more."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from corpusclean import Config, CorpusEntry, Length, Model, Output, Pipeline, Prompt
from corpusclean.tokens.marian_yaml import entries
from corpusclean.tokens.model_file import ModelFile
from corpusclean.tokens.trainers import TRAINERS
from corpusclean.tokens.training import Vocabulary, train, with_vocabulary
from tests.tokens.support import saved, sentencepiece_proto, sentences, word_tokenizer, words

pytestmark = pytest.mark.heavy

LIMIT = 40
GOOD = list(zip(sentences(30, seed=1), sentences(30, seed=2), strict=True))
NEAR_LIMIT = [(words(n), words(9)) for n in range(LIMIT - 3, LIMIT + 2)]
POISON = [
    *NEAR_LIMIT,
    *(pair[::-1] for pair in NEAR_LIMIT),
    ("the <new> mill", "die Mühle"),
    (words(5, "ﷺ"), "a few words and many pieces"),
    ("the\told\rmill\u2028again", "die  alte Mühle\r"),
    ("", "nothing"),
    ("yes null 007 << \x92", "a: \\ \"a' #"),
]
LONG_TOKENS = [
    ("漢" * 342, "a"),
    ("漢" * 341 + "x", "a"),
    ("[" + "é" * 511, "a"),
    ("a", "[é" * 340),
]
MARIAN = [sys.executable, "-m", "pymarian"]
TINY = (
    "--type transformer --dim-emb 8 --transformer-dim-ffn 8 --transformer-heads 1 --enc-depth 1 "
    f"--dec-depth 1 -w 32 --cpu-threads 1 --data-threads 1 --after 1e --max-length {LIMIT}"
).split()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(pairs, stem="raw"):
    return [
        saved(Path(f"{stem}.{language}"), "".join(f"{pair[side]}\n" for pair in pairs))
        for side, language in enumerate(("de", "en"))
    ]


def read(paths):
    return list(zip(*(Path(p).read_bytes().decode().split("\n")[:-1] for p in paths), strict=True))


def cleaned(paths, model, max_len=LIMIT):
    report = Pipeline([Length(max_len=max_len)], model=model).run(*paths, output="out")
    return ["out.de", "out.en"], report


def marian_vocab(paths):
    text = b"".join(Path(path).read_bytes() for path in paths)
    built = subprocess.run([*MARIAN, "vocab"], input=text, capture_output=True, check=True)
    return saved(Path("v.yml"), built.stdout)


def seen_by_marian(paths, vocab):
    """How many pairs an epoch has, or None if Marian aborts."""
    for earlier in Path().glob("m.npz*"):
        earlier.unlink()
    command = [*MARIAN, "train", *TINY, "-m", "m.npz", "-t", *paths, "-v", vocab, vocab]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    return None if run.returncode else int(re.search(r"Seen (\d+) samples", run.stderr)[1])


def test_marian_with_a_word_vocabulary():
    raw = written(GOOD + POISON + LONG_TOKENS)
    assert seen_by_marian(raw, marian_vocab(raw)) is None

    out, report = cleaned(raw, Model(trainer="marian"))
    assert report.rejected == {"too_long": 4, "long_word": 2, "empty": 1}
    vocab = marian_vocab(out)
    assert seen_by_marian(out, vocab) == report.kept
    tokens = {token for pair in read(out) for text in pair for token in text.split(" ")}
    assert dict(entries(ModelFile.read(vocab))).keys() == tokens | {"</s>", "<unk>"}

    out, looser = cleaned(raw, Model(trainer="marian"), LIMIT + 1)
    assert seen_by_marian(out, vocab) == report.kept < looser.kept


@pytest.mark.parametrize("pair", [LONG_TOKENS[0], LONG_TOKENS[2]], ids=["bare", "quoted"])
def test_each_token_that_is_rejected_does_break_marian(pair):
    raw = written([*GOOD, pair])
    assert seen_by_marian(raw, marian_vocab(raw)) is None


def test_marian_with_sentencepiece():
    vocab = saved(Path("v.spm"), sentencepiece_proto())
    steps = [(words(n, "the"), "a") for n in range(LIMIT - 2, LIMIT + 2)]
    raw = written(GOOD + POISON + steps)
    assert seen_by_marian(raw, vocab) < len(read(raw))

    out, report = cleaned(raw, Model(vocab=vocab, trainer="marian"))
    assert seen_by_marian(out, vocab) == report.kept
    out, looser = cleaned(raw, Model(vocab=vocab, trainer="marian"), LIMIT + 1)
    assert seen_by_marian(out, vocab) == report.kept < looser.kept


def test_marian_with_a_vocabulary_that_is_trained_for_it():
    steps = [(words(n, "the"), "a") for n in range(LIMIT // 4, LIMIT + 2)]
    raw = written([(f">>en<< {src}", tgt) for src, tgt in GOOD + POISON + steps])
    texts = [text for pair in GOOD for text in pair]
    proto = train(Vocabulary(size=50), dict.fromkeys(texts, 1), TRAINERS["marian"], 0, [">>en<<"])
    model = with_vocabulary(Model(trainer="marian"), saved(Path("v.spm"), proto))

    out, report = cleaned(raw, model)
    assert seen_by_marian(out, "v.spm") == report.kept
    out, looser = cleaned(raw, model, LIMIT + 1)
    assert seen_by_marian(out, "v.spm") == report.kept < looser.kept


def test_marian_trains_on_a_mix_of_three_language_pairs_and_a_rebuild_keeps_its_sets():
    def corpus(name, language, size, *stages, **mix):
        pairs = [
            (f"{words(n % LIMIT, 'the')} {name} {n}", f"{n} {name} {language}") for n in range(size)
        ]
        files = [f"{name}.en", f"{name}.{language}"]
        for path, side in zip(files, zip(*pairs, strict=True), strict=True):
            Path(path).write_text("".join(f"{text}\n" for text in side))
        return CorpusEntry(name, files, stages=stages, without=["side_check"], **mix)

    back_translated = Prompt(">>{tgt_code}<< <BT>")
    corpora = [corpus("news", "de", 200), corpus("talks", "fr", 90), corpus("laws", "nl", 60)]
    corpora.append(corpus("back", "de", 150, back_translated, weight=0.5, train_only=True))
    stages = [Prompt(">>{tgt_code}<<"), Length(max_len=LIMIT)]
    pipeline = Pipeline(stages, model=Model(trainer="marian"), vocabulary=Vocabulary(size=48))
    mix = {"split_per": "language_pair", "temperature": 2, "shuffle": True}
    output = Output(stem="set", split="dev=3", **mix)
    kept = []
    for more in [], [corpus("books", "fr", 80)]:
        report = Config(pipeline, output=output, corpora=corpora + more).run()
        assert report.rejected["too_long"]
        assert seen_by_marian(["set.train.src", "set.train.tgt"], "set.spm") == report.written - 9
        kept.append([Path(f"set.{name}").read_bytes() for name in ("dev.src", "dev.tgt", "spm")])
    assert kept[0] == kept[1]
    assert b"<BT>" not in kept[0][0]


@pytest.mark.slow
def test_transformers():
    import torch
    from transformers import MarianConfig, MarianMTModel, PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_object=word_tokenizer(), pad_token="<pad>")
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    config = MarianConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=LIMIT,
        d_model=8,
        pad_token_id=0,
        decoder_start_token_id=0,
        **{f"{part}_{key}": size for part in ("encoder", "decoder") for key, size in sizes.items()},
    )
    torch.manual_seed(0)
    network = MarianMTModel(config)
    tokenizer.add_tokens(["<new>"])  # and the network is not resized
    tokenizer.save_pretrained("model")
    config.save_pretrained("model")

    def trains_on(src, tgt):
        try:
            network(**tokenizer(src, text_target=tgt, return_tensors="pt")).loss.backward()
        except IndexError:
            return False
        return True

    raw = written(GOOD + POISON)
    crashing = [line for line, pair in enumerate(read(raw), 1) if not trains_on(*pair)]
    stream = Pipeline([], model=Model(tokenizer="hf:model", trainer="hf")).stream(read(raw))
    assert all(trains_on(*pair) for pair in stream)
    assert stream.report.rejected == {"too_long": 4, "id_out_of_range": 1, "empty": 1}
    assert [pair.line for pair in stream.rejections if pair.reason != "empty"] == crashing
