"""Which format a vocabulary is in. The same lines mean different ids to different trainers."""

import re
from contextlib import suppress

from corpusclean.errors import InputError, SettingsError
from corpusclean.tokens.tokenizers.sentencepiece_model import is_sentencepiece_model
from corpusclean.tokens.trainers import Trainer
from corpusclean.tokens.vocab.readers import READERS
from corpusclean.tokens.vocab.vocabulary import IdMap, ModelFile, shown


def read_vocabulary(file: ModelFile, format: str | None, trainer: Trainer) -> IdMap:
    if format:
        return READERS[format](file)
    likeliest, *others = _candidates(file, trainer)
    try:
        vocabulary = READERS[likeliest](file)
    except InputError as error:
        hint = f"read in the {likeliest} format; --vocab-format names another"
        raise InputError(f"{error} ({hint})") from error
    for other in others:
        with suppress(InputError):
            _require_agreement(file, vocabulary, READERS[other](file))
    return vocabulary


def _candidates(file: ModelFile, trainer: Trainer) -> list[str]:
    """The formats that the file may be in, the likeliest first."""
    name, suffix = file.path.name, file.path.suffix
    if name == "tokenizer.json":
        raise SettingsError(f"give {file.path} as --tokenizer; its ids come with it")
    if suffix in (".th7", ".pt", ".fsv"):
        raise file.error("Torch's and factored vocabularies cannot be read")
    if is_sentencepiece_model(file):
        return ["sentencepiece"]
    if suffix in (".yml", ".yaml"):
        return ["marian"]
    if suffix == ".json":
        if trainer.json_format:
            return [trainer.json_format]
        is_sockeyes = re.fullmatch(r"vocab\.(src|trg|tgt)\.\d+\.json", name)
        return ["sockeye"] if is_sockeyes else ["json", "marian"]
    if trainer.text_format:
        return [trainer.text_format]
    if re.fullmatch(r"dict(\..+)?\.txt", name):
        return ["fairseq"]
    return _candidates_by_content(file)


def _candidates_by_content(file: ModelFile) -> list[str]:
    def has_line(pattern: bytes) -> bool:
        return bool(re.search(rb"(?m)^(?:%b)\r?$" % pattern, file.data))

    if has_line(rb"(<unk>|\[UNK\])\t0") and has_line(rb".*\t-[0-9].*"):
        return ["sentencepiece"]
    if file.path.suffix == ".vocab" and has_line(rb"<unk>(\t0)?"):
        return ["sentencepiece"]
    if has_line(rb"\[UNK\](\t[0-9]+)?"):
        wordpiece = ["ernie"] if b"\t" in file.data else ["bert", "ernie"]
        is_named_so = re.search(r"vocab.*\.txt$", file.path.name)
        return wordpiece if is_named_so else [*wordpiece, "opennmt"]
    if re.match(rb"[^\n]* [0-9]+\r?(\n|$)", file.data):
        return ["fairseq", "opennmt"]
    if has_line(b"</s>") and has_line(b"<unk>"):
        return ["marian", "opennmt"]
    return ["opennmt"]


def _require_agreement(file: ModelFile, one: IdMap, other: IdMap) -> None:
    for token in one.ids:
        ids = one.ids[token], other.ids.get(token, other.unknown)
        # A token with white space in it is never looked up.
        if ids[0] != ids[1] and token.split() == [token]:
            raise SettingsError(
                f"{file.path} can be read in two ways: {shown(token)} has id {ids[0]} in the "
                f"{one.format} format and {ids[1]} in the {other.format} format; "
                "choose with --trainer or --vocab-format"
            )
