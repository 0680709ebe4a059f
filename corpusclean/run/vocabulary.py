"""Learns a vocabulary from the training split, in the middle of a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from xxhash import xxh3_128

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.run import sampling
from corpusclean.run.driver import Driver
from corpusclean.run.parts import Part
from corpusclean.run.writing.delivery import write_whole
from corpusclean.tokens.model import trainer_of
from corpusclean.tokens.training import Vocabulary, train, with_vocabulary

_LANGUAGE_TAG = re.compile(r">>[\w-]+<<")


@dataclass
class VocabularyLearner:
    vocabulary: Vocabulary
    driver: Driver
    path: str  # what the user knows it by
    model: bytes = b""

    def __call__(self, parts: Sequence[Part]) -> None:
        self.model = self._learned(parts)
        place = self.driver.scratch.new_path() + ".spm"
        write_whole(place, self.path, self.model)
        for prepared in self.driver.prepared:
            prepared.use(with_vocabulary(self.driver.plan.model, place))
            notes = prepared.remarks.notes
            notes[:] = [note.replace(place, self.path) for note in notes]

    def _learned(self, parts: Sequence[Part]) -> bytes:
        driver, plan = self.driver, self.driver.plan
        sides, seed = 1 if plan.corpora[0].options.mono else 2, plan.output.seed
        training = (part.then(_training_split) for part in parts)
        formed = driver.then(training, {one.corpus.name: one.forms() for one in driver.prepared})
        size = max(self.vocabulary.sample // sides, 1)
        sample = sampling.draw(formed, size, driver.executor, seed, for_all=size)
        if not len(sample):
            raise InputError("no pair was kept, so there is nothing to learn a vocabulary from")
        texts = [text for lines in sample.sides[:sides] for text in lines.texts]
        tags = sorted({found[0] for found in map(_LANGUAGE_TAG.match, sample.src.texts) if found})
        sentences = [line for text in texts for line in text.split("\r") if line]
        trainer = trainer_of(plan.model)
        make = partial(train, self.vocabulary, sentences, trainer, seed, tags)
        if not driver.cache:
            return make()
        text = xxh3_128()
        for sentence in sentences:
            text.update(f"{sentence}\n".encode())
        key = self.vocabulary.settings(), text.hexdigest(), trainer.name, seed, tags
        return driver.cache.remembered("the vocabulary", key, make)


def _training_split(batch: Batch) -> Batch:
    splits = batch.mark("split")
    return batch if splits is None else batch.take(splits == 0)
