"""Learns a vocabulary from the training split, in the middle of a run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from xxhash import xxh3_128

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.streams import reading
from corpusclean.language.tags import MODEL_TAG
from corpusclean.outputs.lock import outdated
from corpusclean.run import sampling
from corpusclean.run.driver import Driver
from corpusclean.run.parts import Part
from corpusclean.run.writing.delivery import write_whole
from corpusclean.stages.selectors.mix import training_rows
from corpusclean.tokens.model import trainer_of
from corpusclean.tokens.training import Vocabulary, train, with_vocabulary


@dataclass
class VocabularyLearner:
    vocabulary: Vocabulary
    driver: Driver
    path: str  # what the user knows it by
    model: bytes = b""

    def __call__(self, parts: Iterable[Part]) -> Iterable[Part]:
        if self.is_kept:
            with reading(self.path), open(self.path, "rb") as file:
                self.model = file.read()
        else:
            self.model = self._learned(parts := self.driver.spilled(parts))
        place = self.driver.scratch.new_path() + ".spm"
        write_whole(place, self.path, self.model)
        for prepared in self.driver.prepared:
            prepared.use(with_vocabulary(self.driver.plan.model, place))
            notes = prepared.remarks.notes
            notes[:] = [note.replace(place, self.path) for note in notes]
        if self.is_kept:
            self._check_kept()
        return parts

    @property
    def is_kept(self) -> bool:
        return bool(self.driver.plan.lock.vocabulary)

    def _check_kept(self) -> None:
        from sentencepiece import SentencePieceProcessor

        pieces, plan = SentencePieceProcessor(model_proto=self.model), self.driver.plan
        trainer = trainer_of(plan.model)
        # Other trainers give the pieces ids of their own, unless they are handed ours.
        writes_ids = any(stage.settings().get("form") == "ids" for stage in plan.stages)
        needs_ids = writes_ids or trainer.name == "hf"
        for id_, piece in enumerate(trainer.special_pieces if needs_ids else ()):
            if pieces.id_to_piece(id_) != piece:
                raise outdated(f"{self.path} was made for another trainer: id {id_} is not {piece}")
        # A tag that came after the vocabulary is cut into pieces, which may not tell it apart.
        tags = dict[object, str]()
        for prepared in self.driver.prepared:
            for tag in prepared.tags():
                if (other := tags.setdefault(tuple(pieces.encode(tag)), tag)) != tag:
                    raise outdated(f"{self.path} gives the tags {other} and {tag} the same ids")
                if pieces.is_unknown(pieces.piece_to_id(tag)):
                    prepared.remarks.warn(
                        f"{self.path} was learned before {tag} was used, so that tag takes "
                        "several pieces"
                    )

    def _learned(self, parts: Sequence[Part]) -> bytes:
        driver, plan = self.driver, self.driver.plan
        sides, seed = 1 if plan.corpora[0].options.mono else 2, plan.output.seed
        forms = {prepared.corpus.name: prepared.forms() for prepared in driver.prepared}
        formed = driver.then((part.then(_training) for part in parts), forms)
        training = (part.then(_as_one_group) for part in formed)
        size = max(self.vocabulary.sample // sides, 1)
        sample = sampling.draw(training, size, driver.executor, seed, for_all=size)
        if not len(sample):
            raise InputError("no pair was kept, so there is nothing to learn a vocabulary from")
        found = filter(None, map(re.compile(MODEL_TAG).match, sample.src.texts))
        tags = sorted({tag[0] for tag in found}.union(*(ready.tags() for ready in driver.prepared)))
        sentences: dict[str, int] = {}
        counts = _counts(sample, is_whole=len(sample) < size)
        for lines in sample.sides[:sides]:
            for text, count in zip(lines.texts, counts, strict=True):
                for line in filter(None, text.split("\r")):
                    sentences[line] = max(count, sentences.get(line, 0))
        trainer = trainer_of(plan.model)
        make = partial(train, self.vocabulary, sentences, trainer, seed, tags)
        if not driver.cache:
            return make()
        digest = xxh3_128()
        for line, count in sentences.items():
            digest.update(f"{line}\t{count}\n".encode())
        key = self.vocabulary.settings(), digest.hexdigest(), trainer.name, seed, tags
        return driver.cache.remembered("the vocabulary", key, make)


def _training(batch: Batch) -> Batch:
    batch = training_rows(batch)
    return batch if (copies := batch.mark("copies")) is None else batch.take(copies > 0)


def _as_one_group(batch: Batch) -> Batch:
    """Or each language pair would get an equal share of the sample, whatever the mix."""
    batch.ledger.marks.pop("language_pair", None)
    return batch


def _counts(sample: Batch, is_whole: bool) -> list[int]:
    """How many of each pair's copies a sample of the rows that are written would have."""
    if (copies := sample.mark("copies")) is None:
        return [1] * len(sample)
    share = 1.0 if is_whole else float(sample.ledger.marks["rank"].max()) / 2**64
    counts: list[int] = np.maximum(np.rint(copies * share), 1).astype(np.int64).tolist()
    return counts
