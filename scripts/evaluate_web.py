"""Measure the quality score, the web preset and each rule, on judged pairs and on clean text.

    python scripts/evaluate_web.py [--embed sentence-transformers/LaBSE] [--only TABLE...]

Each corpus is scored by a network that was fitted without its languages, English aside, and by
the one that ships. Figures are means over corpora. See score_data.py for the data and its makers.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from fit_score import (
    EMBEDDED_LANGUAGES,
    Measured,
    argument_parser,
    cosines,
    embedded,
    fit,
    measurements,
    with_embedding,
)
from score_data import (
    GROUPS,
    Corpus,
    clean,
    drawn,
    judged,
    mix,
    news,
    software,
    spoiled,
    word_lists,
)

import corpusclean as cc
from corpusclean.inputs.look.stops import NotParallel
from corpusclean.quality.network import Network, fitted_network
from corpusclean.quality.scorer import in_doubt
from corpusclean.stage import Stage
from corpusclean.text.lines import Array, Mask

FAULTS = {
    "Clean": {},
    "80% random targets": {"strangers": 0.8},
    "50% neighbours' targets": {"neighbours": 0.5},
    "80% neighbours' targets": {"neighbours": 0.8},
    "30% of targets halved": {"halved": 0.3},
    "20% add a sentence": {"added": 0.2},
}
NEWS = ("ar", "fr", "hi", "ru", "th", "zh")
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

    network: Network = fitted_network()


def auc(score: Array, good: Mask, noise: Mask) -> float:
    """The chance that a good pair outscores a noisy one."""
    ranked = np.sort(score[noise])
    beaten = sum(np.searchsorted(ranked, score[good], side) for side in ("left", "right")) / 2
    return float(np.mean(beaten) / len(ranked))


def rejected(corpus: Corpus, stages: list[Stage]) -> Mask:
    lines: list[int] = []
    pipeline = cc.Pipeline(stages, src_lang=corpus.languages[0], tgt_lang=corpus.languages[1])
    try:
        for _ in pipeline.stream(corpus.pairs, on_reject=lambda pair: lines.append(pair.line)):
            pass
    except NotParallel:
        return np.ones(len(corpus.pairs), np.bool_)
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


def report_ranking(judged: list[Measured], networks: Networks) -> None:
    heading("Corpora", "Mean AUC", "Lowest")
    for kind in "v3", "v6":
        scores = [(m.corpus, m.score(networks[m.corpus.groups])) for m in of_kind(judged, kind)]
        aucs = {c.languages[1]: auc(score, c.good, c.noise) for c, score in scores}
        worst = min(aucs, key=aucs.get)
        row(kind, f"{np.mean([*aucs.values()]):.3f}", f"{aucs[worst]:.3f} ({worst})")


def of_kind(measured: list[Measured], kind: str) -> list[Measured]:
    return [each for each in measured if each.corpus.kind == kind]


def report_faults(data: Path, networks: Networks) -> None:
    """Each cell has the share of good pairs kept, and the share of the output that is good."""
    # Less the crawled pairs, many of which are noise, and those that were left untranslated.
    pairs = [pair for pair in dict.fromkeys(mix(data)[3000:]) if pair[0] != pair[1]]
    mixed = [drawn(clean("mix", ("en", "de"), pairs), 20_000, seed=99, run=20)]
    others = [c for c in news(data) if c.kind == "news" and c.languages[1] in NEWS]
    runs = (mixed, networks), (mixed, {}), (others, networks)
    heading("Corpus", "Mix", "Mix, as it ships", f"News ({', '.join(NEWS)})")
    for name, shares in FAULTS.items():
        cells = []
        for corpora, chosen in runs:
            figures = []
            for corpus in (spoiled(corpus, **shares) for corpus in corpora):
                kept = ~rejected(corpus, preset_with(chosen.get(corpus.groups, fitted_network())))
                figures.append([kept[corpus.good].mean(), corpus.good[kept].mean()])
            cells.append("{:.1%}, {:.1%}".format(*np.mean(figures, axis=0)))
        row(name, *cells)
    cells = []
    for corpora, chosen in runs:
        stops = 0
        for corpus in corpora:
            unrelated = spoiled(drawn(corpus, 1500), strangers=1)
            stages = preset_with(chosen.get(corpus.groups, fitted_network()))
            stops += rejected(unrelated, stages).all()
        cells.append(f"{stops} of {len(corpora)} stop")
    row("No pair right, 1,500 lines", *cells)


def report_embedding(v6: list[Measured], networks: Networks, model: str, cache: Path) -> None:
    results = []
    for each in v6:
        corpus, rows = each.corpus, embedded(each.corpus)
        others = [other for other in v6 if other.corpus.groups != corpus.groups]
        network = with_embedding(networks[corpus.groups], others, model, cache)
        cheap, similarity = each.score(network), cosines(corpus, model, cache)
        doubtful = in_doubt(cheap, 0.4)
        revised = network.with_similarity(cheap[rows], similarity)
        scores = cheap[rows], similarity, revised, np.where(doubtful[rows], revised, cheap[rows])
        aucs = [auc(score, corpus.good[rows], corpus.noise[rows]) for score in scores]
        results.append([*aucs, doubtful.mean()])
    heading("AUC: score", "Cosine", "Both", "Both, only in doubt", "Share in doubt")
    row(*(f"{mean:.3f}" for mean in np.mean(results, axis=0)))


def caught_and_lost(corpus: Corpus, network: Network) -> tuple[float, float]:
    """Clean text is run twice: as it is, and with a tenth of its pairs mismatched."""
    dropped = rejected(corpus, preset_with(network))
    lost = dropped[corpus.good].mean()
    if not corpus.noise.any():
        corpus = spoiled(corpus, strangers=0.1)
        dropped = rejected(corpus, preset_with(network))
    return dropped[corpus.noise].mean(), lost


def report_preset(kinds: dict[str, list[Corpus]], networks: Networks) -> None:
    heading("Text", "Corpora", "Caught", "Lost", "Median", "Worst", "As it ships: caught, lost")
    for kind, corpora in kinds.items():
        caught, lost = np.transpose([caught_and_lost(c, networks[c.groups]) for c in corpora])
        worst = f"{lost.max():.1%} ({'-'.join(corpora[lost.argmax()].languages)})"
        cells = [f"{caught.mean():.1%}", f"{lost.mean():.2%}", f"{np.median(lost):.1%}", worst]
        if kind in ("v3", "v6"):
            shipped = np.mean([caught_and_lost(c, fitted_network()) for c in corpora], axis=0)
            cells.append("{:.1%}, {:.2%}".format(*shipped))
        row(kind, str(len(corpora)), *cells)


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
    parser, tables = argument_parser(__doc__), ["ranking", "faults", "preset", "rules"]
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, metavar="TABLE")
    arguments = parser.parse_args()
    measured = measurements(arguments.data, arguments.cache)
    networks = {
        frozenset([group]): fit([each for each in measured if group not in each.corpus.groups])
        for group in range(len(GROUPS))
    }
    del measured
    everything = (c for read in (judged, news, software, word_lists) for c in read(arguments.data))
    kinds = by_kind(corpus for corpus in everything if corpus.groups in networks)
    if "ranking" in arguments.only:
        crawls = [Measured.of(c, networks[c.groups]) for c in kinds["v3"] + kinds["v6"]]
        report_ranking(crawls, networks)
        if arguments.embed:
            v6 = of_kind(crawls, "v6")[:EMBEDDED_LANGUAGES]
            report_embedding(v6, networks, arguments.embed, arguments.cache)
    if "faults" in arguments.only:
        report_faults(arguments.data, networks)
    if "preset" in arguments.only:
        report_preset(kinds, networks)
    if "rules" in arguments.only:
        report_rules(kinds)


if __name__ == "__main__":
    main()
