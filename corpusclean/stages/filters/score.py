"""The quality score as a stage."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from corpusclean.batch import Batch
from corpusclean.errors import SettingsError
from corpusclean.parameters import param
from corpusclean.report.tally import Tally
from corpusclean.stage import Context, Filter, Remarks, Verdict
from corpusclean.text.lines import Array, Mask

if TYPE_CHECKING:  # the rest of the package loads when the stage is used
    from corpusclean.quality.model import QualityModel

_BINS = 50
_DOUBT = 2.0  # in log odds, on either side of the limit
# A clean corpus has over 0.9 and a crawl over 0.7. Files that are out of step still have about 0.5,
# as neighbouring lines share their topic.
_FEW_CONVINCING = 0.65


@dataclass(kw_only=True)
class Score(Filter):
    """Rejects a pair with a low quality score, which is learned from the corpus itself."""

    min_score: float = param(
        0.28, "Lowest quality score, from 0 to 1.", flag="--min-score", low=0, high=1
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

    advice: ClassVar = {
        "low_score": "the files may be out of step, so look at where the rejections begin; or the "
        "corpus is a raw crawl, for which this is usual; or --min-score may be too high"
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.embed_in_doubt and not (self.embed and self.min_score):
            raise SettingsError(
                "embed_in_doubt (--embed-in-doubt) needs --embed, and a --min-score above 0"
            )

    @property
    def sample_size(self) -> int:
        return 0 if self.load else self.sample

    @property
    def uses_all_cores(self) -> bool:
        return bool(self.embed)

    def prepare(self, context: Context) -> None:
        from corpusclean.quality.embedding import load_encoder
        from corpusclean.quality.model import ENOUGH
        from corpusclean.quality.weights import fitted_weights

        if self.embed:
            load_encoder(self.embed)  # a wrong name should fail before the learning, not after
        self._model, self._languages = self._learned_or_loaded(context)
        self._weights = fitted_weights()
        if self._model.size < ENOUGH:
            context.note(
                f"the score had too little to learn from (distinct pairs: {self._model.size}; it "
                f"needs {ENOUGH}), so it misses much; --score-model uses a larger corpus's model"
            )
        elif self._model.convincing < _FEW_CONVINCING:
            context.warn(
                f"only {self._model.convincing:.0%} of the sample look more like translations than "
                "random pairings do, which makes the score lenient; the files may be out of step, "
                "or need a higher --min-score"
            )

    def check(self, batch: Batch) -> Iterator[Verdict]:
        from corpusclean.quality.weights import PARTS, score_and_parts

        pairs = list(batch)
        columns = score_and_parts(self._model.evidence(pairs), self._weights)
        if self.embed:
            columns |= self._revised(self.embed, pairs, columns["score"])
        score = columns["score"].round(6)  # as it is written, so that the file and the limit agree
        batch.publish(**columns)
        batch.record("score", np.minimum(score * _BINS, _BINS - 1).astype(np.int64))
        yield Verdict(
            "low_score",
            score < self.min_score,
            value=score,
            limit=self.min_score,
            detail=lambda row: {"weakest": min(PARTS, key=lambda part: columns[part][row])},
        )

    def summarize(self, tally: Tally, remarks: Remarks) -> dict[str, Any]:
        histogram = [
            [bin_ / _BINS, measured, kept]
            for bin_, measured, kept in tally.histogram("score").bins()
        ]
        return {
            "score": {"min_score": self.min_score, "bin_width": 1 / _BINS, "histogram": histogram}
        }

    def _learned_or_loaded(self, context: Context) -> tuple["QualityModel", tuple[str, str]]:
        from corpusclean.language.identification import Language
        from corpusclean.quality.model import QualityModel
        from corpusclean.quality.storage import load_model

        src, tgt = (Language.parse(tag).code if tag else "" for tag in context.languages)
        if self.load:
            model, saved = load_model(self.load)
            if any(old and new and old != new for old, new in zip(saved, (src, tgt), strict=True)):
                raise SettingsError(
                    f"{self.load} was learned for {saved[0] or '?'}-{saved[1] or '?'}, "
                    f"but the corpus is {src or '?'}-{tgt or '?'}"
                )
            return model, saved
        return QualityModel.learn(list(context.sample)), (src, tgt)

    def _revised(self, name: str, pairs: list[tuple[str, str]], score: Array) -> dict[str, Array]:
        from corpusclean.quality.embedding import similarities
        from corpusclean.quality.weights import with_similarity

        rows = np.flatnonzero(in_doubt(score, self.min_score) | (not self.embed_in_doubt))
        score, similarity = score.copy(), np.full(len(pairs), np.nan)
        similarity[rows] = similarities(name, [pairs[row] for row in rows])
        score[rows] = with_similarity(score[rows], similarity[rows], self._weights)
        return {"score": score, "similarity": similarity}


def model_file(prepared: Score) -> bytes:
    """What the stage has learned, in the form that `load` reads."""
    from corpusclean.quality.storage import model_bytes

    return model_bytes(prepared._model, prepared._languages)


def in_doubt(score: Array, limit: float) -> Mask:
    """Which scores are near enough to the limit for an embedding to carry them across."""
    from corpusclean.quality.weights import log_odds

    near: Mask = np.abs(log_odds(score) - log_odds(np.array(limit))) < _DOUBT
    return near
