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
from corpusclean.run.key import RunKey, signed
from corpusclean.run.parts import Part
from corpusclean.run.plan import Plan
from corpusclean.run.writing.delivery import write_whole
from corpusclean.tokens.model import trainer_of
from corpusclean.tokens.training import Vocabulary, train, with_vocabulary

_LANGUAGE_TAG = re.compile(r">>[\w-]+<<")


@dataclass(frozen=True)
class VocabularyLearner:
    vocabulary: Vocabulary
    plans: Sequence[Plan]
    driver: Driver
    seed: int
    place: str  # where the file is until the run ends
    path: str

    def __call__(self, parts: Sequence[Part]) -> None:
        first = self.plans[0]
        sides = 1 if first.source.options.mono else 2
        training = (part.then(_training_split) for part in parts)
        formed = self.driver.then(training, {own.source.name: own.forms() for own in self.plans})
        size = max(self.vocabulary.sample // sides, 1)
        sample = sampling.draw(formed, size, self.driver.executor, self.seed, for_all=size)
        if not len(sample):
            raise InputError("no pair was kept, so there is nothing to learn a vocabulary from")
        texts = [text for lines in sample.sides[:sides] for text in lines.texts]
        tags = {found[0] for found in map(_LANGUAGE_TAG.match, sample.src.texts) if found}
        sentences = [line for text in texts for line in text.split("\r") if line]
        model = self._trained(sentences, sorted(tags))
        write_whole(self.place, self.path, model)
        for plan in self.plans:
            plan.prepare_with(with_vocabulary(plan.model, self.place))
            notes = plan.remarks.notes
            notes[:] = [note.replace(self.place, self.path) for note in notes]

    def _trained(self, sentences: list[str], tags: list[str]) -> bytes:
        trainer = trainer_of(self.plans[0].model)
        make = partial(train, self.vocabulary, sentences, trainer, self.seed, tags)
        if not self.driver.cache:
            return make()
        text = xxh3_128()
        for sentence in sentences:
            text.update(f"{sentence}\n".encode())
        key = RunKey(signed("vocabulary", self.vocabulary.settings()))
        digest = key.digest(text.hexdigest(), trainer.name, self.seed, tags)
        return self.driver.cache.remembered(digest, "the vocabulary", make)


def _training_split(batch: Batch) -> Batch:
    splits = batch.mark("split")
    return batch if splits is None else batch.take(splits == 0)
