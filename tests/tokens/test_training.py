import re

import pytest
from sentencepiece import SentencePieceProcessor

from corpusclean import InputError, Model, SettingsError
from corpusclean.tokens.trainers import NO_TRAINER, TRAINERS
from corpusclean.tokens.training import Vocabulary, train, with_vocabulary
from tests.tokens.support import sentences

TEXT = sentences(200)


def trained(size=50, trainer=NO_TRAINER, symbols=(), text=TEXT):
    proto = train(Vocabulary(size=size), dict.fromkeys(text, 1), trainer, 0, symbols)
    return SentencePieceProcessor(model_proto=proto)


@pytest.mark.parametrize(
    ("trainer", "first"),
    [
        ("marian", "</s> <unk>"),
        ("fairseq", "<s> <pad> </s> <unk>"),
        ("opennmt", "<unk> <blank> <s> </s>"),
        ("sockeye", "<pad> <unk> <s> </s>"),
        ("hf", "<pad> </s> <unk>"),
    ],
)
def test_special_ids_are_the_trainers(trainer, first):
    model, first = trained(trainer=TRAINERS[trainer]), first.split()
    assert model.id_to_piece(list(range(len(first)))) == first
    assert (model.unk_id(), model.eos_id()) == (first.index("<unk>"), first.index("</s>"))
    assert len(model) == 50


def test_symbols_stay_whole():
    model = trained(symbols=[">>de<<", '<a,"b>', ">>de<<", "</s>"])
    assert {">>de<<", '<a,"b>'} <= set(model.encode('>>de<< the <a,"b>', out_type=str))


def test_the_same_text_gives_the_same_bytes_and_nothing_is_printed(capfd):
    models = {train(Vocabulary(size=50), dict.fromkeys(TEXT, 1), NO_TRAINER, -1) for _ in range(2)}
    assert len(models) == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("size", "step"), [(1, -1), (10, -1), (8000, 1)])
def test_a_wrong_size_names_the_nearest_that_works(size, step):
    with pytest.raises(SettingsError, match="--train-vocab") as error:
        trained(size, symbols=["<2de>"])
    nearest = int(re.search(r"at (?:most|least) (\d+)", str(error.value))[1])
    assert len(trained(nearest, symbols=["<2de>"])) == nearest
    with pytest.raises(SettingsError):
        trained(nearest + step, symbols=["<2de>"])


@pytest.mark.parametrize("text", [[], ["a " * 3000], ["\u200b"]])
def test_no_text_to_learn_from(text):
    with pytest.raises(InputError, match="line"):
        trained(text=text)


def test_the_file_is_used_as_the_trainer_will():
    assert with_vocabulary(Model(trainer="marian"), "v.spm").vocab == "v.spm"
    assert with_vocabulary(Model(trainer="fairseq"), "v.spm").tokenizer == "v.spm"


@pytest.mark.parametrize(
    "settings", [{"trainer": "palm"}, {"tgt_tokenizer": "moses"}, {"vocab": "v.yml"}, {"ids": True}]
)
def test_a_model_that_has_its_tokens_from_elsewhere_is_refused(settings):
    with pytest.raises(SettingsError, match="--train-vocab"):
        with_vocabulary(Model(**settings), "v.spm")


def test_a_line_that_is_written_often_gets_more_pieces():
    def pieces(count):
        lines = dict.fromkeys(TEXT, 1) | {f"quizzy{end} {end}quizzy": count for end in "abc"}
        model = train(Vocabulary(size=50), lines, NO_TRAINER, 0)
        return SentencePieceProcessor(model_proto=model).encode("quizzy")

    assert len(pieces(1000)) < len(pieces(1))
