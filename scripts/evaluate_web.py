"""Measure the quality score, each rule and the web preset on judged pairs and on NTREX.

    python scripts/evaluate_web.py [--data FOLDER] [--embed sentence-transformers/LaBSE]

Each language is scored with weights that were fitted without it. Every figure is a mean over
languages. See fit_score.py for the data and its makers.
"""

from collections.abc import Callable, Iterable

import numpy as np
from fit_score import Corpus, corpora, embed, fit, fit_embedding, ntrex, parse_arguments

import corpusclean as cc
from corpusclean.quality.weights import Weights, score_and_parts, with_similarity
from corpusclean.stage import Context, Stage
from corpusclean.stages.filters.score import in_doubt
from corpusclean.text.lines import Array, Mask

RULES = (
    cc.Untranslated,
    cc.WrongLanguage,
    cc.Markup,
    cc.Urls,
    cc.Numbers,
    cc.CorpusRatio,
    cc.FewLetters,
    cc.WrongScript,
    cc.Repetition,
    cc.Score,
)
FIXERS = (cc.Mojibake, cc.Entities, cc.Nfc)


class HeldOutScore(cc.Score):
    """The score, with other weights than the ones that ship."""

    def __init__(self, weights: Weights, min_score: float) -> None:
        super().__init__(min_score=min_score)
        self.weights = weights

    def prepare(self, context: Context) -> None:
        super().prepare(context)
        self._weights = self.weights


def auc(score: Array, good: Mask, noise: Mask) -> float:
    """The chance that a good pair outscores a noisy one."""
    ranked = np.sort(score[noise])
    beaten = sum(np.searchsorted(ranked, score[good], side) for side in ("left", "right")) / 2
    return float(np.mean(beaten) / len(ranked))


def rejected(corpus: Corpus, stages: Iterable[Stage], weights: Weights) -> Mask:
    stages = [HeldOutScore(weights, s.min_score) if isinstance(s, cc.Score) else s for s in stages]
    lines: list[int] = []
    pipeline = cc.Pipeline(stages, src_lang="en", tgt_lang=corpus.language)
    for _ in pipeline.stream(corpus.pairs, on_reject=lambda pair: lines.append(pair.line)):
        pass
    return np.isin(np.arange(len(corpus.pairs)) + 1, lines)


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def rates(judged: list[Corpus], dropped: list[Mask]) -> list[str]:
    """Noise caught and good pairs lost in each crawl, then the mean and worst loss on NTREX."""

    def shares(kind: str, rows: Callable[[Corpus], Mask]) -> list[float]:
        return [d[rows(c)].mean() for c, d in zip(judged, dropped, strict=True) if c.kind == kind]

    cells = []
    for kind in "v3", "v6":
        caught, lost = shares(kind, lambda c: c.noise), shares(kind, lambda c: c.good)
        cells += [f"{np.mean(caught):.1%}", f"{np.mean(lost):.1%}"]
    lost = shares("ntrex", lambda c: c.good)
    return [*cells, f"{np.mean(lost):.1%}", f"{max(lost):.1%}"]


def report_scores(judged: list[Corpus], weights: dict[str, Weights]) -> None:
    heading("Corpora", "Mean AUC", "Lowest", "Noise under the default limit")
    for kind in "v3", "v6", "ntrex", "dirty":
        aucs, caught = [], []
        for corpus in (corpus for corpus in judged if corpus.kind == kind):
            score = score_and_parts(corpus.evidence, weights[corpus.language])["score"]
            aucs.append((auc(score, corpus.good, corpus.noise), corpus.language))
            caught.append(np.mean(score[corpus.noise] < cc.Score.min_score))
        mean, (lowest, language) = np.mean([value for value, _ in aucs]), min(aucs)
        row(kind, f"{mean:.3f}", f"{lowest:.3f} ({language})", f"{np.mean(caught):.1%}")


def report_embedding(
    v6: list[Corpus], weights: dict[str, Weights], cosines: dict[str, Array]
) -> None:
    results = []
    for corpus in v6:
        own, similarity = weights[corpus.language], cosines[corpus.language]
        combination = fit_embedding([c for c in v6 if c is not corpus], own, cosines)
        cheap = score_and_parts(corpus.evidence, own)["score"]
        doubtful = in_doubt(cheap, cc.Score.min_score)
        rows = corpus.embedded
        revised = with_similarity(cheap[rows], similarity, combination)
        scores = cheap[rows], similarity, revised, np.where(doubtful[rows], revised, cheap[rows])
        aucs = [auc(score, corpus.good[rows], corpus.noise[rows]) for score in scores]
        results.append([*aucs, doubtful.mean()])
    heading("Pairs", "AUC: score", "Cosine", "Both", "Both, only in doubt", "Share in doubt")
    row(f"{sum(map(len, cosines.values())):,}", *(f"{x:.3f}" for x in np.mean(results, axis=0)))


def report_rules(judged: list[Corpus], weights: dict[str, Weights]) -> None:
    def run(stages: list[Stage]) -> list[Mask]:
        return [rejected(corpus, stages, weights[corpus.language]) for corpus in judged]

    columns = "v3 caught", "v3 lost", "v6 caught", "v6 lost", "NTREX lost", "NTREX worst"
    preset = run([stage for stage in cc.preset("web") if not isinstance(stage, cc.Dedup)])
    heading("Preset", *columns)
    row("None: the default stages", *rates(judged, run(list(cc.Pipeline().stages))))
    row("Without `dedup`", *rates(judged, preset))
    row("With `dedup`", *rates(judged, run(cc.preset("web"))))
    alone = {rule.name: run([*(fixer() for fixer in FIXERS), rule()]) for rule in RULES}
    heading("Stage alone", *columns)
    for name, dropped in alone.items():
        row(f"`{name}`", *rates(judged, dropped))
    heading("Beyond the preset", *columns)
    for name, dropped in alone.items():
        if name not in (stage.name for stage in cc.preset("web")):
            row(f"`{name}`", *rates(judged, [d & ~p for d, p in zip(dropped, preset, strict=True)]))


def main() -> None:
    arguments = parse_arguments(__doc__)
    training = corpora(arguments.data)
    judged = [corpus for corpus in training if corpus.kind in ("v3", "v6")]
    for language, pairs in ntrex(arguments.data):
        good = np.ones(len(pairs), np.bool_)
        judged.append(Corpus("ntrex", language, pairs, good, ~good))
    weights = {
        language: fit([corpus for corpus in training if corpus.language != language])
        for language in {corpus.language for corpus in judged}
    }
    report_scores(training, weights)
    if arguments.embed:
        v6 = [corpus for corpus in judged if corpus.kind == "v6"]
        report_embedding(v6, weights, embed(v6, arguments.embed, arguments.cache))
    report_rules(judged, weights)


if __name__ == "__main__":
    main()
