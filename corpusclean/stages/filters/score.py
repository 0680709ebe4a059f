"""The quality score as a stage: learned from the corpus, or the user's own."""

import math
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.inputs.look.stops import NotParallel
from corpusclean.parameters import param
from corpusclean.quality.histogram import coarse_bins, fine_bins
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Remarks, Verdict
from corpusclean.text.lines import Array

if TYPE_CHECKING:  # the rest of the package loads when the stage is used
    from corpusclean.quality.network import Network
    from corpusclean.quality.scorer import Scorer

_NOT_A_NUMBER = {"problem": "the score is not a finite number"}
_MILLION = 10**6  # whole numbers add up to the same total in any order
_SMALL_CORPUS = 5000  # pairs


@dataclass(kw_only=True)
class Score(Filter):
    """Rejects a pair with a low quality score, which is learned from the corpus itself."""

    min_score: float | Literal["auto"] = param(
        "auto",
        "Lowest quality score. The learned one is the chance that a pair is good, and auto "
        "finds its limit for each corpus.",
        flag="--min-score",
        metavar="X|auto",
    )
    sample: int = param(
        20_000, "Pairs that the score learns from.", flag="--score-sample", low=1, high=200_000
    )
    load: str | None = param(
        None,
        "Score with this saved model, instead of learning one.",
        flag="--score-model",
        metavar="FILE",
        is_file=True,
    )
    embed: str | None = param(
        None,
        "Add the evidence of a sentence-embedding model, such as sentence-transformers/LaBSE.",
        flag="--embed",
        metavar="MODEL",
        is_file=True,
    )
    embed_in_doubt: bool = param(
        False, "Embed only the pairs whose score is near --min-score.", flag="--embed-in-doubt"
    )
    function: Callable[[Batch], Any] | None = None
    """Your own scorer, in place of the learned one: it returns a number for each pair."""
    batch_size: int | None = param(None, "The most pairs that `function` gets at once.", low=1)
    cache_key: str | None = param(
        None, "Keep what `function` returns in the cache, for as long as this stays the same."
    )

    by_language = True
    needs_two_sides = True
    limits: ClassVar = {"low_score": "min_score"}
    advice: ClassVar = {
        "low_score": "--scores FILE shows each pair's score, and --min-score sets the limit"
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_score != "auto" and math.isnan(self.min_score):
            raise SettingsError("min_score (--min-score) must be a number, not nan")
        if not (self.function is None or callable(self.function)):
            raise SettingsError(f"function must be a function of a batch, not {self.function!r}")
        if self.is_given and (self.load or self.embed):
            raise SettingsError(
                "load (--score-model) and embed (--embed) belong to the learned score, and cannot "
                "go with a score of your own"
            )
        if self.embed_in_doubt and not (
            self.embed and (self.min_score == "auto" or self.min_score > 0)
        ):
            raise SettingsError(
                "embed_in_doubt (--embed-in-doubt) needs --embed, and a --min-score above 0"
            )
        if self.function is None and (self.batch_size or self.cache_key):
            raise SettingsError("batch_size and cache_key belong to a function of your own")
        if self.function is not None:  # it learns nothing, and may well judge one-sided text
            vars(self).update(by_language=False, needs_two_sides=False)

    @property
    def is_given(self) -> bool:
        """Whether the score is the user's own, on a scale for which "auto" means nothing."""
        return self.function is not None

    @property
    def limit(self) -> float:
        """The number that the prepared stage cuts at."""
        return self._scorer.noise.limit if self.min_score == "auto" else self.min_score

    @property
    def sample_size(self) -> int:
        return 0 if self.is_given else self.sample

    @property
    def borrows_below(self) -> int:
        return 0 if self.is_given or self.load else min(_SMALL_CORPUS, self.sample)

    @property
    def uses_all_cores(self) -> bool:
        return bool(self.embed or self.batch_size)

    @property
    def network(self) -> "Network":
        from corpusclean.quality.network import fitted_network

        return fitted_network()

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        if (function := settings.pop("function")) is not None:
            named = getattr(function, "func", function)  # sees through functools.partial
            named = named if hasattr(named, "__qualname__") else type(named)
            settings["function"] = f"{named.__module__}:{named.__qualname__}"
        return settings

    def prepare(self, context: Context) -> None:
        if self.is_given:
            self._prepare_given(context)
        else:
            self._prepare_learned(context)

    def _prepare_given(self, context: Context) -> None:
        if self.min_score == "auto":
            raise SettingsError(
                "a score of your own has its own scale, so say what to keep: give min_score "
                "(--min-score) a number, or -inf for no limit, or add --keep-best"
            )
        self._run, self._folder = uuid.uuid4().hex, None
        if self.cache_key:
            self._folder = context.folder(f"scores-{self.settings()['function']}-{self.cache_key}")

    def _prepare_learned(self, context: Context) -> None:
        from corpusclean.quality.embedding import load_encoder
        from corpusclean.quality.model import ENOUGH

        # Not known sooner, as a column may yet stand in for this score.
        if self.min_score != "auto" and self.min_score > 1:
            raise SettingsError(
                f"min_score (--min-score) must be at most 1 for the learned score, not "
                f"{self.min_score}; --score-col takes a score of your own"
            )
        if self.embed:
            load_encoder(self.embed)  # a wrong name should fail before the learning, not after
        self._language_pair = "-".join(tag or "?" for tag in context.languages)
        self._scorer, self._languages = self._learned_or_loaded(context)
        if not self._scorer.is_parallel and self.limit > 0 and "side_check" not in context.without:
            raise NotParallel(
                "the sides are not parallel: next to none of the sampled pairs is a translation. "
                "If they translate each other but are out of step, --realign pairs them again; "
                "--without side_check keeps the few that look good"
            )
        size, noise = self._scorer.model.size, self._scorer.noise
        if size < ENOUGH and noise.share < 0.5:  # or it was the noise that left so few
            context.note(
                f"the score had too little to learn from (distinct pairs: {size}; it "
                f"needs {ENOUGH}), so it misses much; --score-model uses a larger corpus's model"
            )

    def check(self, batch: Batch) -> Iterator[Verdict]:
        if self.is_given:
            columns, weakest = {"score": self._given(batch)}, None
        else:
            columns, weakest = self._learned(batch)
        score = columns["score"]
        is_number = np.isfinite(score)
        batch.publish(**columns)
        batch.take(is_number).record("score", fine_bins(score[is_number]))
        if not self.is_given:  # counted, as one summary covers many corpora and language pairs
            key = self._language_pair, self.limit
            batch.count("pairs", {key: len(batch)})
            batch.count("noise", {key: int(np.rint((1 - score) * _MILLION).sum())})
        yield Verdict("malformed_row", ~is_number, detail=lambda _: _NOT_A_NUMBER)
        yield Verdict("low_score", score < self.limit, "both", score, self.limit, weakest)

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        width, histogram = coarse_bins(tally.histogram("score").bins())
        edges = [histogram[0][0], histogram[-1][0] + width] if histogram else [0, 1]
        pairs, noise = tally.counter("pairs"), tally.counter("noise")

        def figures(keys: list[tuple[str, float]]) -> dict[str, Any]:
            """Where there are several limits, this gives their mean over the pairs."""
            limit, share = self.min_score, None
            if total := sum(pairs[key] for key in keys):
                share = round(sum(noise[key] for key in keys) / total / _MILLION, 3)
            if limit == "auto":
                limit = round(sum(key[1] * pairs[key] for key in keys) / max(total, 1), 2)
            # Neither JSON nor a chart can hold an infinite limit, so give the nearest edge.
            return {"limit": edges[limit > 0] if math.isinf(limit) else limit, "noise_share": share}

        entry = figures(sorted(pairs)) | {"bin_width": width, "histogram": histogram}
        if len(names := sorted({name for name, _ in pairs})) > 1:
            by_pair = {
                name: figures(sorted(key for key in pairs if key[0] == name)) for name in names
            }
            entry["language_pairs"] = by_pair
        return {"score": {"min_score": entry["limit"], **entry}}

    def artifacts(self) -> dict[str, Callable[[], bytes]]:
        if self.is_given:
            return {}
        return {"score_model": lambda: self._scorer.model_file(self._languages)}

    def _given(self, batch: Batch) -> Array:
        if not (self.batch_size or self.cache_key):
            return self._called(batch)
        from corpusclean.quality.kept import kept_scores

        kept = kept_scores(self._folder, self._run)
        return kept.scores(batch, self._called, self.batch_size or len(batch))

    def _called(self, batch: Batch) -> Array:
        assert self.function is not None
        numbers = self.function(batch)
        score = np.asarray(list(numbers) if isinstance(numbers, Iterator) else numbers, np.float64)
        if score.shape != (len(batch),):
            raise ValueError(f"the function must return a number for each of {len(batch)} pairs")
        return score

    def _learned(self, batch: Batch) -> tuple[dict[str, Array], Callable[[int], dict[str, str]]]:
        """The score and its parts, and what to say of a row that is rejected."""
        from corpusclean.quality.scorer import weakest_part

        columns = self._scorer.columns(batch)
        if self.embed:
            near = self.limit if self.embed_in_doubt else None
            columns |= self._scorer.revised(columns["score"], batch, self.embed, near)
        # As it is written, so that the file and the limit agree.
        return columns | {"score": columns["score"].round(6)}, partial(weakest_part, columns)

    def _learned_or_loaded(self, context: Context) -> tuple["Scorer", tuple[str, str]]:
        from corpusclean.language.identification import Language
        from corpusclean.language.tags import same_language
        from corpusclean.quality.model import distinct
        from corpusclean.quality.scorer import Scorer, recalled_or_learned
        from corpusclean.quality.storage import load_model

        src, tgt = (Language.parse(tag).code if tag else "" for tag in context.languages)
        if not self.load:
            samples = context.sample, context.neighbours
            return recalled_or_learned(*samples, self.network, context.folder), (src, tgt)
        model, saved = load_model(self.load)
        known = [sides for sides in zip(saved, (src, tgt), strict=True) if all(sides)]
        if not all(same_language(*sides) for sides in known):
            raise SettingsError(
                f"{self.load} was learned for {saved[0] or '?'}-{saved[1] or '?'}, "
                f"but the corpus is {src or '?'}-{tgt or '?'}"
            )
        return Scorer.of(model, self.network, distinct(context.sample)), saved


class ColumnScore(Score):
    """Rejects a pair with a low score, as a column or a side file of the corpus gives it."""

    name = "score"
    by_language = False
    needs_two_sides = False

    @property
    def is_given(self) -> bool:
        return True

    def _given(self, batch: Batch) -> Array:
        cells = batch.field("score")
        if cells is None:
            raise SettingsError("the corpus has no column of scores; name it with --score-col")
        return np.fromiter(map(_number, cells.texts), np.float64, len(cells))


def _number(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)  # Python would read 1_0 as ten
    except ValueError:
        return math.nan
