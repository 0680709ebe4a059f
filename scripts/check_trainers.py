r"""Check the fairseq, OpenNMT-py and Sockeye profiles against the real trainers, on the CPU.

    python scripts/check_trainers.py TRAINERS_PYTHON [TRAINER ...]

Each must fail or skip pairs on a poisoned corpus, take every pair that is kept of it, fail or skip
again with one token more, and give each token the id that corpusclean gives. TRAINERS_PYTHON is the
Python of an environment that has the trainers:

    python3.11 -m venv trainers
    trainers/bin/pip install torch 'numpy<2' 'setuptools<80' wheel cython cffi regex tqdm \
        bitarray hydra-core==1.0.7 omegaconf==2.0.6 pyyaml sacrebleu configargparse \
        'ctranslate2>=4,<5' tensorboard 'pyonmttok>=1.37,<2' rapidfuzz pyahocorasick six spacy \
        fasttext-wheel
    trainers/bin/pip install --no-deps fairseq==0.12.2 OpenNMT-py==3.5.1 sockeye==3.1.34
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corpusclean import Length, Model, Pipeline, Write

LIMIT = 30

# fairseq 0.12 has dataclasses as the defaults of fields, which Python 3.11 wants to be hashable.
FAIRSEQ_PRELUDE = """
import dataclasses
plain = dataclasses.dataclass
def hashable(cls=None, **options):
    if cls is None:
        return lambda cls: hashable(cls, **options)
    cls = plain(cls, **options)
    if cls.__hash__ is None and cls.__module__.startswith(("fairseq", "hydra")):
        cls.__hash__ = object.__hash__
    return cls
dataclasses.dataclass = hashable
"""
FAIRSEQ_TRANSFORMER = (
    "--arch transformer --encoder-layers 1 --decoder-layers 1 --encoder-ffn-embed-dim 8 "
    "--decoder-ffn-embed-dim 8 --encoder-attention-heads 1 --decoder-attention-heads 1"
)
FAIRSEQ_FCONV = "--arch fconv --encoder-layers [(8,3)] --decoder-layers [(8,3)]"


class Run(NamedTuple):
    """A folder with c.de and c.en, and the means to run a trainer in it."""

    python: str
    folder: Path

    def __call__(self, code: str, arguments: str = "") -> str:
        command = [self.python, "-c", code, *arguments.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        return (done.stdout + done.stderr).decode(errors="replace")

    def main(self, module: str, arguments: str) -> str:
        return self(f"from {module} import main; main()", arguments)

    def fairseq(self, tool: str, arguments: str) -> str:
        code = f"{FAIRSEQ_PRELUDE}from fairseq_cli.{tool} import cli_main; cli_main()"
        return self(code, arguments)


def number(pattern: str, log: str) -> int:
    return int(re.findall(pattern, log)[0].replace(",", ""))


def fairseq_pairs(architecture: str, run: Run) -> int:
    """The corpus is the validation set too, where a pair that is too long raises."""
    run.fairseq("preprocess", "-s de -t en --trainpref c --validpref c --destdir bin")
    log = run.fairseq(
        "train",
        f"bin {architecture} --encoder-embed-dim 8 --decoder-embed-dim 8 --cpu --no-save "
        "--optimizer adam --lr 0.001 --max-epoch 1 --max-tokens 2000 --num-workers 0 "
        f"--max-source-positions {LIMIT} --max-target-positions {LIMIT}",
    )
    skipped = sum(map(int, re.findall(r"(\d+) samples have invalid sizes", log)))
    return number(r"train de-en ([\d,]+) examples", log) - skipped


def opennmt_pairs(run: Run) -> int:
    corpus = {"path_src": "c.de", "path_tgt": "c.en", "transforms": ["filtertoolong"]}
    settings = {"data": {"c": corpus}, "save_data": "o", "src_vocab": "v.de", "tgt_vocab": "v.en"}
    limits = {"src_seq_length": LIMIT, "tgt_seq_length": LIMIT}
    (run.folder / "o.yml").write_text(json.dumps(settings | limits))
    run.main("onmt.bin.build_vocab", "-config o.yml -n_sample -1 -dump_samples")
    run.main(
        "onmt.bin.train",
        "-config o.yml -train_steps 3 -hidden_size 8 -word_vec_size 8 -layers 1 -batch_size 32 "
        "-bucket_size 200 -num_workers 0",
    )
    return (run.folder / "sample/c.sample.src").read_bytes().count(b"\n")


def sockeye_pairs(run: Run) -> int:
    log = run.main(
        "sockeye.train",
        f"-s c.de -t c.en -vs c.de -vt c.en -o model --max-seq-len {LIMIT} --use-cpu "
        "--num-layers 1 --transformer-model-size 8 --transformer-attention-heads 1 "
        "--transformer-feed-forward-num-hidden 8 --weight-tying-type none --max-updates 3 "
        "--batch-type sentence --batch-size 32 --decode-and-evaluate 0",
    )
    return number(r"(\d+) sequences across \d+ buckets", log)


class Check(NamedTuple):
    pairs_taken: Callable[[Run], int]
    vocab: str
    id_function: str
    """Code that defines `id_of(token)`, with the trainer's own reader of the vocabulary."""


fairseq_check = partial(
    Check,
    vocab="bin/dict.de.txt",
    id_function=FAIRSEQ_PRELUDE
    + "from fairseq.data import Dictionary; id_of = Dictionary.load('bin/dict.de.txt').index",
)
CHECKS = {
    "fairseq": fairseq_check(partial(fairseq_pairs, FAIRSEQ_TRANSFORMER)),
    "fairseq-fconv": fairseq_check(partial(fairseq_pairs, FAIRSEQ_FCONV)),
    "opennmt": Check(
        opennmt_pairs,
        "v.de",
        "import torch; from onmt.inputters.inputter import dict_to_vocabs\n"
        "saved = torch.load('model_step_3.pt', weights_only=False)\n"
        "id_of = dict_to_vocabs(saved['vocab'])['src'].lookup_token",
    ),
    "sockeye": Check(
        sockeye_pairs,
        "model/vocab.src.0.json",
        "from sockeye import data_io, vocab; ids = vocab.load_source_vocabs('model')[0]\n"
        "id_of = lambda token: data_io.tokens2ids([token], ids)[0]",
    ),
}


def poisoned_pairs() -> list[tuple[str, str]]:
    chance = random.Random(0)
    words = ["the", "old", "mill", "by", "a", "river", "die", "alte", "Mühle", "am", "Fluss"]

    def line(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    pairs = [(line(chance.randint(3, 12)), line(chance.randint(3, 12))) for _ in range(40)]
    for length in range(LIMIT - 4, LIMIT + 3):
        pairs += [(line(length), line(12)), (line(12), line(length))]
    odd = [
        "old\rmill",
        "old\uffe8mill",
        "old  mill\xa0by\u2028a",
        "",
        line(LIMIT).replace(" ", "\t"),
    ]
    return pairs + [(text, line(4)) for text in odd]


def attempt(check: Check, run: Run, pairs: list[tuple[str, str]]) -> int | None:
    """How many of the pairs the trainer takes, or None if it fails."""
    run.folder.mkdir()
    for side, name in enumerate(("c.de", "c.en")):
        (run.folder / name).write_bytes("".join(f"{pair[side]}\n" for pair in pairs).encode())
    try:
        taken = check.pairs_taken(run)
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().splitlines()[-1]
        print(f"  {run.folder.name}: fails on {len(pairs)} pairs: {cause[:120]}")
        return None
    print(f"  {run.folder.name}: takes {taken} of {len(pairs)} pairs")
    return taken


def has_our_ids(name: str, run: Run) -> bool:
    text = "the old Mühle zebra <s> </s> <unk> <pad> <blank>"
    check = CHECKS[name]
    printed = run(f"{check.id_function}\nprint('ids:', *map(id_of, {text!r}.split()))")
    model = Model(vocab=str(run.folder / check.vocab), trainer=name)
    [(ours, _)] = Pipeline([Write("ids")], model=model).stream([(text, text)])
    return f"ids: {ours}" in printed.splitlines()


def passes(name: str, python: str, folder: Path) -> bool:
    check, raw = CHECKS[name], poisoned_pairs()
    kept, looser = (
        list(Pipeline([Length(max_len=limit)], model=Model(trainer=name)).stream(raw))
        for limit in (LIMIT, LIMIT + 1)
    )
    if attempt(check, Run(python, folder / "poisoned"), raw) == len(raw):
        return False
    if attempt(check, Run(python, folder / "cleaned"), kept) != len(kept):
        return False
    for side, label in enumerate(("source", "target")):
        longest = max(looser, key=lambda pair: len(pair[side].split()))
        run = Run(python, folder / f"one {label} token more")
        if attempt(check, run, [*kept, longest]) == len(kept) + 1:
            return False
    return has_our_ids(name, Run(python, folder / "cleaned"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    parser.add_argument("trainers", nargs="*", help=f"any of {', '.join(CHECKS)}; by default all")
    options = parser.parse_args()
    failed = []
    for name in options.trainers or CHECKS:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            if not passes(name, str(options.python.absolute()), Path(folder)):
                failed.append(name)
    if failed:
        sys.exit(f"wrong for {', '.join(failed)}")
    print("each limit is exact, and the ids agree")


if __name__ == "__main__":
    main()
