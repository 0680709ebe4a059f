"""SentencePiece models."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from corpusclean.text.lines import Ints, Lines
from corpusclean.tokens.model_file import IdMap, ModelFile
from corpusclean.tokens.tokenizers.base import Subwords
from corpusclean.tokens.tokenizers.piece_bounds import PieceBounds


def is_sentencepiece_model(file: ModelFile) -> bool:
    # A model opens with its first piece: field 1 within field 1.
    opens_like_one = file.data[0:3:2] == b"\n\n" and b"\0" in file.data[:64]
    return opens_like_one or file.path.suffix in (".model", ".spm")


class SentencePiece(Subwords):
    def __init__(self, proto: bytes) -> None:
        self.proto, processor = proto, _processor(proto)
        pieces = processor.id_to_piece(list(range(len(processor))))
        ids = {piece: id_ for id_, piece in enumerate(pieces)}
        self.vocabulary = IdMap(ids, processor.unk_id(), len(pieces), "sentencepiece")
        self._bounds = PieceBounds(proto, ids)

    @staticmethod
    def of(file: ModelFile) -> SentencePiece:
        """The same object for the same model, so that both sides share what it computes."""
        try:
            return _shared(file.data)
        except (RuntimeError, OSError, ValueError, IndexError) as error:
            file.text("replace")  # names the commonest causes
            raise file.error("this is not a SentencePiece model, or is damaged") from error

    def encode(self, texts: list[str]) -> list[list[int]]:
        ids: list[list[int]] = _processor(self.proto).encode(texts)
        return ids

    def split(self, texts: list[str]) -> list[list[str]]:
        pieces: list[list[str]] = _processor(self.proto).encode(texts, out_type=str)
        return pieces

    def bounds(self, lines: Lines) -> tuple[Ints, Ints]:
        return self._bounds.of(lines)


_shared = lru_cache(maxsize=4)(SentencePiece)


@lru_cache(maxsize=4)
def _processor(proto: bytes) -> Any:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(num_threads=1)
    processor.LoadFromSerializedProto(proto)
    return processor
