"""Measure the quality score, the web preset and each rule, on judged pairs and on clean text.

    python scripts/evaluate_web.py [--data FOLDER] [--embed sentence-transformers/LaBSE]

Each corpus is scored by a network that was fitted without its languages, English aside. Every
figure is a mean over corpora. See score_data.py for the data and its makers.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from fit_score import Measured, cosines, embedded, fit, parse_arguments, with_embedding
from score_data import GROUPS, Corpus, judged, mismatched, news, software, training, word_lists

import corpusclean as cc
from corpusclean.quality.network import Network, fitted_network
from corpusclean.stage import Context, Stage
from corpusclean.stages.filters.score import in_doubt
from corpusclean.text.lines import Array, Mask

RULES = (
    cc.Untranslated,
    cc.WrongLanguage,
    cc.Markup,
    cc.Urls,
    cc.Numbers,
    cc.Placeholders,
    cc.CorpusRatio,
    cc.FewLetters,
    cc.WrongScript,
    cc.Repetition,
)
FIXERS = (cc.Mojibake, cc.Entities, cc.Nfc)

Networks = dict[frozenset[int], Network]
"""By the groups of languages that each was fitted without."""


class HeldOutScore(cc.Score):
    """The score, with another network than the one that ships."""

    network: Network

    def prepare(self, context: Context) -> None:
        super().prepare(context)
        self._network = self.network


def auc(score: Array, good: Mask, noise: Mask) -> float:
    """The chance that a good pair outscores a noisy one."""
    ranked = np.sort(score[noise])
    beaten = sum(np.searchsorted(ranked, score[good], side) for side in ("left", "right")) / 2
    return float(np.mean(beaten) / len(ranked))


def rejected(corpus: Corpus, stages: list[Stage]) -> Mask:
    lines: list[int] = []
    pipeline = cc.Pipeline(stages, src_lang=corpus.languages[0], tgt_lang=corpus.languages[1])
    for _ in pipeline.stream(corpus.pairs, on_reject=lambda pair: lines.append(pair.line)):
        pass
    return np.isin(np.arange(len(corpus.pairs)) + 1, lines)


def preset_with(network: Network) -> list[Stage]:
    """The preset, less `dedup`: a repeat of a good pair is not lost."""
    score = HeldOutScore()
    score.network = network
    stages = [stage for stage in cc.preset("web") if not isinstance(stage, cc.Dedup)]
    return [score if isinstance(stage, cc.Score) else stage for stage in stages]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def by_kind(corpora: Iterable[Corpus]) -> dict[str, list[Corpus]]:
    kinds: dict[str, list[Corpus]] = {}
    for corpus in corpora:
        kinds.setdefault(corpus.kind, []).append(corpus)
    return kinds


def report_ranking(measured: list[Measured], networks: Networks) -> None:
    heading("Corpora", "Mean AUC", "Lowest")
    for kind in "v3", "v6":
        scores = [(m.corpus, m.score(networks[m.corpus.groups])) for m in of_kind(measured, kind)]
        aucs = {c.languages[1]: auc(score, c.good, c.noise) for c, score in scores}
        worst = min(aucs, key=aucs.get)
        row(kind, f"{np.mean([*aucs.values()]):.3f}", f"{aucs[worst]:.3f} ({worst})")


def of_kind(measured: list[Measured], kind: str) -> list[Measured]:
    return [each for each in measured if each.corpus.kind == kind]


def report_embedding(v6: list[Measured], networks: Networks, model: str, cache: Path) -> None:
    results = []
    for each in v6:
        corpus, rows = each.corpus, embedded(each.corpus)
        others = [other for other in v6 if other.corpus.groups != corpus.groups]
        network = with_embedding(networks[corpus.groups], others, model, cache)
        cheap, similarity = each.score(network), cosines(corpus, model, cache)
        doubtful = in_doubt(cheap, 0.28)
        revised = network.with_similarity(cheap[rows], similarity)
        scores = cheap[rows], similarity, revised, np.where(doubtful[rows], revised, cheap[rows])
        aucs = [auc(score, corpus.good[rows], corpus.noise[rows]) for score in scores]
        results.append([*aucs, doubtful.mean()])
    heading("AUC: score", "Cosine", "Both", "Both, only in doubt", "Share in doubt")
    row(*(f"{mean:.3f}" for mean in np.mean(results, axis=0)))


def report_preset(kinds: dict[str, list[Corpus]], networks: Networks) -> None:
    """Clean text is run twice: as it is, and with a tenth of its pairs mismatched."""
    heading("Text", "Corpora", "Caught", "Lost", "Median", "Worst", "That, as it ships")
    for kind, corpora in kinds.items():
        caught, lost = [], []
        for corpus in corpora:
            stages = preset_with(networks[corpus.groups])
            dropped = rejected(corpus, stages)
            lost.append(dropped[corpus.good].mean())
            if not corpus.noise.any():
                corpus = mismatched(corpus)
                dropped = rejected(corpus, stages)
            caught.append(dropped[corpus.noise].mean())
        worst = corpora[int(np.argmax(lost))]
        shipped = rejected(worst, preset_with(fitted_network()))[worst.good].mean()
        means = f"{np.mean(caught):.1%}", f"{np.mean(lost):.2%}"
        at_worst = f"{max(lost):.1%} ({'-'.join(worst.languages)})"
        row(kind, str(len(corpora)), *means, f"{np.median(lost):.1%}", at_worst, f"{shipped:.1%}")


def report_rules(kinds: dict[str, list[Corpus]]) -> None:
    heading("Rule alone", "v3 caught", "v3 lost", "v6 caught", "v6 lost", "News", "Software")
    for rule in RULES:
        shares = []
        for kind in "v3", "v6", "news", "software":
            stages = [*(fixer() for fixer in FIXERS), rule()]
            runs = [(corpus, rejected(corpus, stages)) for corpus in kinds[kind]]
            if kind in ("v3", "v6"):
                shares.append(np.mean([dropped[corpus.noise].mean() for corpus, dropped in runs]))
            shares.append(np.mean([dropped[corpus.good].mean() for corpus, dropped in runs]))
        row(f"`{rule.name}`", *(f"{share:.1%}" for share in shares))


def main() -> None:
    arguments = parse_arguments(__doc__)
    measured = list(map(Measured.of, training(arguments.data)))
    networks = {
        frozenset([group]): fit([each for each in measured if group not in each.corpus.groups])
        for group in range(len(GROUPS))
    }
    report_ranking(measured, networks)
    if arguments.embed:
        report_embedding(of_kind(measured, "v6"), networks, arguments.embed, arguments.cache)
    everything = (c for read in (judged, news, software, word_lists) for c in read(arguments.data))
    kinds = by_kind(corpus for corpus in everything if corpus.groups in networks)
    report_preset(kinds, networks)
    report_rules(kinds)


if __name__ == "__main__":
    main()
