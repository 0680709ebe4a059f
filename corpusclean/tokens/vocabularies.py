"""Vocabularies as trainers save them: which format a file is in, and a reader for each format.

The same lines mean different ids to different trainers. A reader gives those of its trainer.
"""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from corpusclean.errors import InputError, SettingsError
from corpusclean.tokens import marian_yaml
from corpusclean.tokens.model_file import (
    ID_PATTERN,
    IdMap,
    ModelFile,
    json_object,
    line_of_key,
    shown,
)
from corpusclean.tokens.tokenizers.sentencepiece_model import SentencePiece, is_sentencepiece_model
from corpusclean.tokens.trainers import Trainer

_MAP_SUFFIXES = (".yml", ".yaml", ".json")

_OPENNMT_DEFAULT_SIZE = 32768
_OPENNMT_SIZE_MULTIPLE = 8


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


def read_fairseq(file: ModelFile) -> IdMap:
    ids = {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3}
    size = len(ids)
    for number, line in _universal_lines(file):
        entry = line.rstrip().removesuffix(" #fairseq:overwrite")
        token, space, count = entry.rpartition(" ")
        if not space or _integer(count) is None:
            raise file.error(f"expected a token, a space and a count, not {shown(line)}", number)
        if token in ids and entry == line.rstrip():
            raise file.error(f"fairseq already has the token {shown(token)}", number)
        ids[token] = size
        size += 1
    return IdMap(ids, ids["<unk>"], size, "fairseq")


def read_marian(file: ModelFile) -> IdMap:
    ids: dict[str, int] = {}
    if file.path.suffix in _MAP_SUFFIXES:
        for token, id_ in marian_yaml.entries(file):
            ids.setdefault(token, id_)
        # As in Nematus's vocabularies, ids 0 and 1 may be unused or go by older names.
        used = set(ids.values())
        for id_, (token, old_name) in enumerate((("</s>", "eos"), ("<unk>", "UNK"))):
            if ids.get(old_name) == id_ or (id_ not in used and id_ < max(used, default=0)):
                ids[token] = id_
    else:
        for number, line in _lines(file.unmarked_text("surrogateescape")):
            token = line.removesuffix("\r")
            if not token or token in ids:
                problem = f"the repeated token {shown(token)}" if token else "a blank line"
                raise file.error(f"Marian stops at {problem}", number)
            ids[token] = len(ids)
    file.require(ids, "</s>", "<unk>")
    return IdMap(ids, ids["<unk>"], max(ids.values()) + 1, "marian")


def read_opennmt(file: ModelFile) -> IdMap:
    *lines, unfinished = file.unmarked_text().split("\n")
    if not lines:
        raise file.error("no line ends in LF, so OpenNMT finds no token", 1)
    first = lines[0].split(None, 1)
    if len(first) == 2 and first[1].isdigit():
        tokens = [_counted_token(file, number, line) for number, line in enumerate(lines, 1)]
    elif lines[0].endswith("\r"):
        # Even with counts, as the CR keeps OpenNMT from recognising the first one.
        raise file.error("OpenNMT misreads CRLF line ends; save the file with LF", 1)
    else:
        tokens = lines
    listed = dict(Counter(tokens).most_common())  # a repeat moves a token to the front
    specials = [token for token in ("<unk>", "<blank>", "<s>", "</s>") if token not in listed]
    ids = {token: id_ for id_, token in enumerate((*specials, *listed))}
    notes = []
    if unfinished:
        notes.append(f"OpenNMT ignores the last line of {file.path}, which has no line end")
    if len(ids) > _OPENNMT_DEFAULT_SIZE:
        notes.append(
            f"by default OpenNMT uses only {_OPENNMT_DEFAULT_SIZE:,} of the {len(ids):,} tokens "
            f"in {file.path}; its src_vocab_size and tgt_vocab_size should match --vocab-size"
        )
    size = len(ids) + -len(ids) % _OPENNMT_SIZE_MULTIPLE
    return IdMap(ids, ids["<unk>"], size, "opennmt", tuple(notes))


def _counted_token(file: ModelFile, number: int, line: str) -> str:
    fields = line.split(None, 1)
    if len(fields) < 2 or (count := _integer(fields[1])) is None or count < 0:
        raise file.error(f"expected a token and a count, not {shown(line)}", number)
    return fields[0]


def read_json(file: ModelFile) -> IdMap:
    ids = _json_ids(file)
    return IdMap(ids, file.unknown_id(ids), max(ids.values()) + 1, "json")


def read_sockeye(file: ModelFile) -> IdMap:
    ids = _json_ids(file)
    specials = ("<pad>", "<unk>", "<s>", "</s>")
    file.require(ids, *specials)
    for id_, token in enumerate(specials):
        if ids[token] != id_:
            raise file.error(f"Sockeye needs {token} to have id {id_}", line_of_key(file, token))
    for expected, token in enumerate(sorted(ids, key=ids.__getitem__)):
        if ids[token] != expected:
            problem = f"{shown(token)} has id {ids[token]}, but Sockeye allows no gap or repeat"
            raise file.error(problem, line_of_key(file, token))
    return IdMap(ids, ids["<unk>"], len(ids), "sockeye")


def _json_ids(file: ModelFile) -> dict[str, int]:
    ids = json_object(file)
    for token, id_ in ids.items():
        if type(id_) is not int or not 0 <= id_ < 10**9:
            problem = f"expected an id for {shown(token)}, not {shown(str(id_))}"
            raise file.error(problem, line_of_key(file, token))
    return ids


def read_sentencepiece(file: ModelFile) -> IdMap:
    if is_sentencepiece_model(file):
        return SentencePiece.of(file).vocabulary
    ids: dict[str, int] = {}
    for number, line in _lines(file.unmarked_text()):
        piece, tab, score = line.removesuffix("\r").partition("\t")
        if not piece or (tab and not re.fullmatch(r"-?([0-9.]+(e[-+]?[0-9]+)?|inf|nan)", score)):
            raise file.error(f"expected a piece, a tab and a score, not {shown(line)}", number)
        if piece in ids:
            raise file.error(f"the piece {shown(piece)} is repeated", number)
        ids[piece] = len(ids)
    return IdMap(ids, file.unknown_id(ids), len(ids), "sentencepiece")


def read_bert(file: ModelFile) -> IdMap:
    ids = {line: number - 1 for number, line in _universal_lines(file)}
    file.require(ids, "[UNK]")
    return IdMap(ids, ids["[UNK]"], max(ids.values()) + 1, "bert")


def read_ernie(file: ModelFile) -> IdMap:
    ids: dict[str, int] = {}
    for number, line in _universal_lines(file):
        token, *rest = line.strip().split("\t")
        if len(rest) > 1:
            raise file.error("ERNIE would silently stop reading at these three fields", number)
        if rest and not re.fullmatch(f" *0*(?:{ID_PATTERN})", rest[0]):
            raise file.error(f"expected a token, a tab and an id, not {shown(line)}", number)
        ids[token.strip()] = int(rest[0][-9:]) if rest else number - 1
    file.require(ids, "[PAD]", "[CLS]", "[SEP]", "[MASK]", "[UNK]")
    return IdMap(ids, ids["[UNK]"], max(ids.values()) + 1, "ernie")


def _lines(text: str) -> list[tuple[int, str]]:
    return list(enumerate(text.removesuffix("\n").split("\n"), 1))


def _universal_lines(file: ModelFile) -> list[tuple[int, str]]:
    return _lines(file.unmarked_text().replace("\r\n", "\n").replace("\r", "\n"))


def _integer(text: str) -> int | None:
    try:
        return int(text)
    except ValueError:
        return None


READERS: dict[str, Callable[[ModelFile], IdMap]] = {
    "fairseq": read_fairseq,
    "marian": read_marian,
    "opennmt": read_opennmt,
    "sockeye": read_sockeye,
    "sentencepiece": read_sentencepiece,
    "bert": read_bert,
    "ernie": read_ernie,
    "json": read_json,
}
