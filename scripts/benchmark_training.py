"""Train the same small Marian model on each cleaner's output, and print its BLEU and chrF.

    python scripts/benchmark_training.py [--moses SCRIPT] [--opusfilter PROGRAM] [--earlier PROGRAM]

The corpus is German-English captions, most of them spoilt on purpose. Every model has the same
vocabulary and equally many updates, and takes a quarter of an hour on one core. A result is kept in
--work, and stands for as long as the training text and the seed are the same. This needs pymarian
and sacrebleu, and for OpusFilter an environment of its own, as benchmark_web.py says.
"""

import argparse
import hashlib
import json
import random
import sys
from pathlib import Path

import sacrebleu
import sentencepiece
from benchmark_web import PEER_STEPS
from measuring import CORPUSCLEAN, argument_parser, measure
from score_data import Pair, mix

CAPTIONS = slice(88_000, 120_000)
HELD_OUT, GOOD = 1000, 12_000
MARIAN = [sys.executable, "-m", "pymarian"]
TRAINING = """--type transformer --dim-emb 128 --transformer-dim-ffn 256 --transformer-heads 4
    --enc-depth 2 --dec-depth 1 --tied-embeddings-all --transformer-dropout 0.1
    --label-smoothing 0.1 --cost-type ce-mean-words --learn-rate 0.002 --lr-warmup 300
    --clip-norm 0 --mini-batch 48 --maxi-batch 100 --max-length 100 --after 4000u
    --save-freq 500u --disp-freq 250u --overwrite --workspace 256 --cpu-threads 1
    --data-threads 1"""
DECODING = "--beam-size 4 --normalize 1 --mini-batch 16 --workspace 256 --cpu-threads 1"


def write(stem: Path, pairs: list[Pair]) -> None:
    for language, lines in zip(("de", "en"), zip(*pairs, strict=True), strict=True):
        stem.with_suffix(f".{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")


def spoilt(pairs: list[Pair]) -> list[Pair]:
    """60% get another caption of like length, 30% half of their own, and 10% a copy."""
    first, second = len(pairs) * 6 // 10, len(pairs) * 9 // 10
    alike = sorted(pairs[:first], key=lambda pair: len(pair[1]))
    halved = [(src, tgt.split()[: len(tgt.split()) // 2]) for src, tgt in pairs[first:second]]
    return [
        *((src, alike[row ^ 1][1]) for row, (src, _) in enumerate(alike)),
        *((src, " ".join(words)) for src, words in halved),
        *((src, src) for src, _ in pairs[second:]),
    ]


def write_corpora(data: Path, work: Path) -> None:
    rng, pairs = random.Random(0), [(de, en) for en, de in mix(data)[CAPTIONS]]
    rng.shuffle(pairs)
    test, good, rest = pairs[:HELD_OUT], pairs[HELD_OUT:][:GOOD], pairs[HELD_OUT + GOOD :]
    seen = {src for src, _ in good + rest}
    noisy = good + spoilt(rest)
    rng.shuffle(noisy)
    write(work / "test", [pair for pair in test if pair[0] not in seen])
    write(work / "good", good)
    write(work / "peer", noisy)
    if not (work / "vocab.spm").exists():
        with (work / "vocab.spm").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(side for pair in noisy for side in pair),
                model_writer=file,
                vocab_size=2000,
                eos_id=0,
                unk_id=1,
                bos_id=-1,
                num_threads=1,
                minloglevel=2,
            )


def cleaners(arguments: argparse.Namespace) -> dict[str, tuple[list[object], str]]:
    """By name: the command, and the stem of the files that it writes."""
    preset = ["--preset", "web", "-j1", "peer.de", "peer.en", "-o"]
    found = {"good": ([], "good"), "preset": ([CORPUSCLEAN, *preset, "preset"], "preset")}
    if arguments.earlier:
        found["earlier"] = [arguments.earlier.absolute(), *preset, "earlier"], "earlier"
    if arguments.moses:
        limits = ["de", "en", "moses", 1, 80]
        found["moses"] = ["perl", arguments.moses.absolute(), "peer", *limits], "moses"
    if arguments.opusfilter:
        (arguments.work / "peer.yaml").write_text(json.dumps({"steps": PEER_STEPS}))
        found["opusfilter"] = [arguments.opusfilter.absolute(), "--overwrite", "peer.yaml"], "out"
    return {name: found[name] for name in found if name in (arguments.only or found)}


def translations(work: Path, stem: str, seed: int) -> list[str]:
    """Of the held-out text, by a model trained on these files. Marian resumes where it stopped."""
    texts = {name: (work / f"{stem}.{name}").read_bytes() for name in ("de", "en")}
    digest = hashlib.sha256(repr((texts, TRAINING.split(), seed)).encode()).hexdigest()
    folder, vocabs = work / f"model-{digest[:12]}", ["-v", *2 * [work / "vocab.spm"]]
    if not (folder / "test.en").exists():
        folder.mkdir(exist_ok=True)
        for language, text in texts.items():
            (folder / f"train.{language}").write_bytes(text)
        files = ["-m", "model.npz", "-t", "train.de", "train.en", *vocabs, "--log", "train.log"]
        measure([*MARIAN, "train", *TRAINING.split(), *files, "--seed", seed], folder)
        files = ["-m", "model.npz", *vocabs, "-i", work / "test.de", "-o", "partial.en"]
        measure([*MARIAN, "decode", *DECODING.split(), *files], folder)
        (folder / "partial.en").rename(folder / "test.en")
    return (folder / "test.en").read_text(encoding="utf-8").splitlines()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--moses", type=Path, metavar="SCRIPT", help="clean-corpus-n.perl")
    parser.add_argument("--opusfilter", type=Path, metavar="PROGRAM")
    parser.add_argument("--earlier", type=Path, help="the command of an earlier release")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", nargs="+", help="such as good, preset, moses or opusfilter")
    parser.add_argument("--work", type=Path, default=Path.home() / ".cache/corpusclean/training")
    arguments = parser.parse_args()
    work = arguments.work = arguments.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    write_corpora(arguments.data, work)
    references = [(work / "test.en").read_text(encoding="utf-8").splitlines()]
    print("| Trained on | Pairs | Seed | BLEU | chrF |\n|---|---|---|---|---|")
    for name, (command, stem) in cleaners(arguments).items():
        if command:
            measure(command, work)
        pairs = (work / f"{stem}.de").read_bytes().count(b"\n")
        for seed in arguments.seeds:
            found = translations(work, stem, seed)
            bleu = sacrebleu.corpus_bleu(found, references).score
            chrf = sacrebleu.corpus_chrf(found, references).score
            print(f"| {name} | {pairs:,} | {seed} | {bleu:.1f} | {chrf:.1f} |", flush=True)


if __name__ == "__main__":
    main()
