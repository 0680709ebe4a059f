"""Draws a build's held-out sets and learns its vocabulary, or keeps them, and makes their lock."""

import os
from collections.abc import Callable, Iterator, Sequence

from xxhash import xxh3_128_hexdigest

from corpusclean.errors import InputError
from corpusclean.formats.spec import Languages
from corpusclean.outputs.commit import Commit
from corpusclean.outputs.lock import HeldOutPair, changed, outdated
from corpusclean.outputs.naming import LOCK
from corpusclean.outputs.splits import TRAIN
from corpusclean.outputs.targets import Targets
from corpusclean.report.report import Report
from corpusclean.run.corpus import NamedCorpus
from corpusclean.run.driver import Driver, Learner
from corpusclean.run.executors.base import Executor
from corpusclean.run.locked.earlier_build import checksums, split_settings, vocabulary_settings
from corpusclean.run.locked.held_out import HeldOutGatherer
from corpusclean.run.locked.vocabulary import VocabularyLearner
from corpusclean.run.plan import about
from corpusclean.run.row_languages import pair_name
from corpusclean.run.storage.key import content_digest, files_of, signed
from corpusclean.run.writing.rendering import Routing
from corpusclean.stage import Form, Phase


class Locking:
    def __init__(self, driver: Driver, targets: Targets) -> None:
        self._driver, self._targets, plan = driver, targets, driver.plan
        self._earlier = plan.lock
        if self._earlier.files:
            self._check_form()
        self._gatherer = HeldOutGatherer(driver, Routing.of(targets, plan), targets.held_out_sides)
        self._learner = plan.vocabulary and VocabularyLearner(
            plan.vocabulary, driver, targets.artifacts.get("vocabulary", "the new vocabulary")
        )
        self.learners: dict[str, Learner] = {"gather the held-out sets": self._gatherer}
        if self._learner:
            self.learners["learn the vocabulary"] = self._learner

    @property
    def held_out(self) -> Sequence[HeldOutPair]:
        return self._gatherer.pairs

    def check(self, report: Report) -> None:
        if report.kept and not report.statistics.get("splits", {TRAIN: 1})[TRAIN]:
            cause = (
                "it holds out whole documents; does --documents name the right boundary?"
                if self._targets.has_documents
                else "each is held out, or has a sentence of one that is"
            )
            total = report.kept + report.rejected.get("held_out_overlap", 0)
            raise InputError(f"--split leaves none of the {total:,} pairs for training: {cause}")
        self._check_languages(report)
        new = [name for name in self._groups(report) if name not in self._earlier.groups]
        if self._earlier.split and new:
            report.warnings.append(
                f"the held-out sets were drawn before {', '.join(new)} came, and have no such pair"
            )

    def artifacts(self, report: Report, commit: Commit) -> dict[str, Callable[[], bytes]]:
        """The files that are new. The others stay untouched."""
        lock, plan, made = self._earlier, self._driver.plan, dict[str, Callable[[], bytes]]()
        if plan.output.split and not lock.files and self.held_out:
            places = {path: commit.place(path) for path in self._targets.held_out_files}
            lock = lock._replace(
                split=split_settings(plan.output),
                files=checksums(self._targets, places),
                groups=lock.groups or self._groups(report),
                language_pairs=lock.language_pairs or self._language_pairs(report),
                columns=self._targets.columns,
                forms=sorted({self._form(c) for c in plan.corpora if not c.train_only}),
                tokens=self._tokens,
                is_adopted=False,
                pairs=self.held_out,
            )
        if (learner := self._learner) and not learner.is_kept:
            made["vocabulary"] = lambda: learner.model
            checksum = {"checksum": xxh3_128_hexdigest(learner.model)}
            lock = lock._replace(vocabulary=vocabulary_settings(learner.vocabulary) | checksum)
        lock = lock._replace(codes=self._driver.prepared[0].codes)
        if (
            lock != self._earlier
            or not os.path.exists(self._targets.stem + LOCK)
            or plan.output.overwrite
        ):
            made["lock"] = lock.to_bytes
        return made

    def notes(self, report: Report) -> Iterator[str]:
        """On what was kept."""
        if self._earlier.split:
            sizes = [f"{name} {size:,}" for name, size in report.statistics["splits"].items()][1:]
            what = (
                "the earlier build's held-out sets" if self._earlier.files else "the lock's pairs"
            )
            yield f"kept {what} ({', '.join(sizes)})"
        if self._learner and self._learner.is_kept:
            statistics = {name: corpus["statistics"] for name, corpus in report.corpora.items()}
            shares = [
                (side["coverage"], name)
                for name, entries in (statistics or {"the corpus": report.statistics}).items()
                for side in entries.get("vocabulary", {}).values()
                if side["coverage"] is not None
            ]
            kept = f"kept the earlier build's vocabulary, {self._learner.path}"
            yield kept + "".join(
                f"; at its lowest it covers {share:.2%} of the tokens, in {name}"
                for share, name in sorted(shares)[:1]
            )

    def _check_form(self) -> None:
        """Sets that stay must look like the training set, or scores on them mean little."""
        if self._earlier.tokens not in (None, self._tokens):
            raise outdated("--write, or its tokenizer or vocabulary, is not as it was")
        in_sets = {pair.corpus for pair in self._earlier.pairs}
        for corpus in self._driver.plan.corpora if self._earlier.forms else ():
            if corpus.name in in_sets and self._form(corpus) not in self._earlier.forms:
                with about(corpus.name):
                    raise outdated("the prompt, or --keep-newlines, is not as it was")

    def _check_languages(self, report: Report) -> None:
        """A language pair may leave the mix, but not all of them, and none may be turned round."""
        was, now = self._earlier.language_pairs, self._language_pairs(report)
        if not (was and now and self._earlier.files):
            return
        turned = [pair_name(languages[::-1]) for languages in self._languages]
        if self._driver.plan.output.both_directions:
            now = [*now, *turned]
        gone = [name for name in was if name not in now]
        if len(gone) == len(was) or set(gone).intersection(turned):
            raise changed(f"the languages were {', '.join(was)} and are now {', '.join(now)}")

    @property
    def _languages(self) -> list[Languages]:
        return [corpus.languages for corpus in self._driver.plan.corpora if all(corpus.languages)]

    def _language_pairs(self, report: Report) -> list[str]:
        return list(report.language_pairs) or list(map(pair_name, self._languages[:1]))

    def _groups(self, report: Report) -> list[str]:
        plan = self._driver.plan
        if plan.output.split_per == "language_pair":
            return list(report.language_pairs) or [pair_name(plan.corpora[0].languages)]
        corpora = plan.corpora if plan.output.split_per else ()
        return [corpus.name for corpus in corpora if corpus.name and not corpus.train_only]

    def _form(self, corpus: NamedCorpus) -> str:
        forms = (stage for stage in self._driver.plan.stages_of(corpus) if isinstance(stage, Form))
        return "|".join(signed(stage.name, stage.settings()) for stage in forms)

    @property
    def _tokens(self) -> str:
        plan = self._driver.plan
        last = {signed(s.name, s.settings()) for s in plan.stages if s.phase == Phase.LAST}
        files = list(filter(os.path.isfile, files_of(plan.model))) if last else []
        return "|".join([*sorted(last), *[content_digest(files, Executor())] * bool(files)])
