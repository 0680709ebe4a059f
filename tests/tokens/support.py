"""Small models and corpora for the tests of tokenizers, vocabularies and trainers."""

import io
import random
from functools import cache

from corpusclean import Pipeline

_TEXT = """the a old small grey river bridge mill garden window letter morning crosses opens finds
carries slowly again under beside der die alte kleine Fluss Brücke Mühle öffnet trägt wieder"""
WORDS = _TEXT.split()


def sentences(count, seed=0, longest=12):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(2, longest))) for _ in range(count)]


def words(count, word="river"):
    return " ".join([word] * count)


def clean(pairs, *stages, model, **options):
    """The kept pairs, the rejections and the report."""
    stream = Pipeline(stages, model=model, src_lang="de", tgt_lang="en").stream(pairs, **options)
    return list(stream), stream.rejections, stream.report


def reasons(pairs, *stages, model):
    """For each pair, why it is rejected, or None."""
    by_line = {pair.line: pair.reason for pair in clean(pairs, *stages, model=model)[1]}
    return [by_line.get(line) for line in range(1, len(pairs) + 1)]


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@cache
def sentencepiece_proto(**options):
    from sentencepiece import SentencePieceTrainer

    model = io.BytesIO()
    defaults = {"vocab_size": 350 if options.get("byte_fallback") else 80}
    SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(200)),
        model_writer=model,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **defaults | options,
    )
    return model.getvalue()


def word_tokenizer():
    """A `tokenizers` tokenizer with an id for each of WORDS, which appends </s>."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    ids = {token: id_ for id_, token in enumerate(["<pad>", "</s>", "<unk>", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 1)]
    )
    return tokenizer


def byte_tokenizer():
    """A small byte-level BPE, as decoder-only models have, with two tokens for chat."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<|start|>", "<|end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([*sentences(200), *["the\n\n\n"] * 99], trainer)
    return tokenizer
