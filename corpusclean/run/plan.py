"""A pipeline made ready for one corpus."""

import copy
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from corpusclean.batch import Batch, scramble
from corpusclean.errors import CorpusCleanError, InputError, StageError
from corpusclean.report.report import Report
from corpusclean.report.tally import Tally
from corpusclean.run.engine import GUARDS, Engine, guarded
from corpusclean.stage import Context, Fixer, FunctionFilter, Remarks, Stage
from corpusclean.stages.completion import complete
from corpusclean.tokens.model import Model
from corpusclean.version import __version__

LARGE_SHARE = 0.1
"""A reason that takes this share of the pairs earns a warning."""

_READER_ADVICE = {
    "line_too_big": "the file may hold whole documents on a line, or not be text",
    "malformed_row": "the file may have another format or separator (--format), or a tab or "
    "quotation mark inside its text",
}


@dataclass(frozen=True)
class Plan:
    stages: tuple[Stage, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    settings: dict[str, Any]
    signature: str

    @property
    def engine(self) -> Engine:
        return Engine(guarded(self.stages))

    def report(self, tally: Tally) -> Report:
        assert tally.read == tally.kept + tally.rejected.total()
        remarks = Remarks(notes=list(self.notes), warnings=list(self.warnings))
        statistics: dict[str, Any] = {}
        for stage in self.stages:
            statistics |= stage.summarize(tally, remarks)
        rejected = dict(sorted(tally.rejected.items(), key=lambda item: (-item[1], item[0])))
        return Report(
            read=tally.read,
            kept=tally.kept,
            rejected=rejected,
            changed=tally.changed,
            fixed=dict(sorted(tally.fixed.items())),
            warnings=remarks.warnings + self._warnings(rejected, tally.read),
            notes=remarks.notes,
            version=__version__,
            signature=self.signature,
            settings=self.settings,
            statistics=statistics,
        )

    def _warnings(self, rejected: dict[str, int], read: int) -> list[str]:
        advice = dict(_READER_ADVICE)
        for stage in (*self.stages[::-1], *GUARDS):
            advice |= stage.advice
        return [
            f"{reason} took {count:,} of {read:,} pairs ({count / read:.1%})"
            + (f": {advice[reason]}" if reason in advice else "")
            for reason, count in rejected.items()
            # English in the wrong encoding loses only its few lines with an accent.
            if count >= LARGE_SHARE * read or reason == "invalid_utf8"
        ]


def make_plan(
    stages: Sequence[Stage],
    model: Model,
    languages: tuple[str | None, str | None],
    draw_sample: Callable[[int], Batch],
) -> Plan:
    """Prepare copies of the stages. `draw_sample` is called only if one of them learns."""
    stages = complete(stages, model)
    settings = describe(stages, model, languages)
    signature = signature_of(stages, model, languages)
    context = Context(languages, copy.copy(model))
    context.model.prepare(languages, context.note)
    sample = None
    prepared: list[Stage] = []
    for stage in map(copy.copy, stages):
        if stage.sample_size:
            if sample is None:
                sample = draw_sample(max(other.sample_size for other in stages))
            context.sample = Engine(guarded(prepared)).judge(_thinned(sample, stage.sample_size))
        context.fix = Engine(guarded([s for s in prepared if isinstance(s, Fixer)])).judge
        try:
            stage.prepare(context)
        except CorpusCleanError:
            raise
        except Exception as error:
            message = f"the stage {stage.name} failed to prepare: {type(error).__name__}: {error}"
            raise StageError(message) from error
        prepared.append(stage)
    return Plan(tuple(prepared), tuple(context.notes), tuple(context.warnings), settings, signature)


def _thinned(sample: Batch, size: int) -> Batch:
    """At most `size` pairs of the sample, under a new ledger."""
    rows = scramble(sample.rows).argsort()[:size]
    rows.sort()
    return Batch.of_lines(sample.src.take(rows), sample.tgt.take(rows))


def describe(
    stages: Sequence[Stage], model: Model, languages: tuple[str | None, str | None]
) -> dict[str, Any]:
    """A pipeline's settings, in the shape of a configuration file."""
    return {
        "src_lang": languages[0],
        "tgt_lang": languages[1],
        "model": model.settings(),
        "stage": [{"name": _reference(stage), **stage.settings()} for stage in stages],
    }


def _reference(stage: Stage) -> str:
    """A built-in stage's name, or the import path of a user's own."""
    origin: Any = stage.function if isinstance(stage, FunctionFilter) else type(stage)
    origin = getattr(origin, "func", origin)
    module, name = (getattr(origin, key, None) for key in ("__module__", "__qualname__"))
    is_own = module and name and not module.startswith("corpusclean.")
    return f"{module}:{name}" if is_own else stage.name


def signed(name: str, settings: dict[str, Any]) -> str:
    """One part of a signature."""
    arguments = (
        f"{key}={json.dumps(value, separators=(',', ':'), default=repr)}"
        for key, value in settings.items()
        if value not in (None, ())
    )
    return f"{name}({','.join(arguments)})"


def signature_of(
    stages: Sequence[Stage], model: Model, languages: tuple[str | None, str | None]
) -> str:
    parts = [f"corpusclean:{__version__}", f"{languages[0] or '?'}-{languages[1] or '?'}"]
    parts.append(signed("model", model.settings()))
    parts += [signed(_reference(stage), stage.settings()) for stage in stages]
    if files := [name for part in (model, *stages) for name in part.files()]:
        parts.append(f"files:{_digest(files)}")
    return "|".join(parts)


def _digest(names: list[str]) -> str:
    """A hash of files' content. Of a model's folder it takes the names and sizes."""
    digest = xxhash.xxh3_64()
    try:
        for path in map(Path, names):
            if path.is_dir():
                listing = sorted((entry.name, entry.stat().st_size) for entry in path.iterdir())
                digest.update(repr(listing).encode())
            elif path.is_file():
                with path.open("rb") as file:
                    while data := file.read(1 << 20):
                        digest.update(data)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    return digest.hexdigest()
