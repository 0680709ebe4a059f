import os
import random
import re

import pytest

from corpusclean import Entities, Length, Output, Pipeline
from tests.helpers import cli, numbered_pairs, read_pairs, read_rejections, read_report, write_pairs

pytestmark = pytest.mark.usefixtures("folder", "tiny_blocks")


def built(pairs, split, stages=None, seed=0):
    output = Output(stem="out", split=split, seed=seed, overwrite=True)
    Pipeline(stages).run(*write_pairs(pairs), output=output)
    return {name: read_pairs(f"out.{name}") for name in ("train", *output.split)}


def sides(pairs):
    return {re.sub(r"\W", "", text).lower() for pair in pairs for text in pair}


@pytest.mark.parametrize("split", ["dev=40,test=30", "dev=5%,test=3%", "dev=40,test=5%,extra=2%"])
def test_no_two_sets_share_a_side(split):
    rng = random.Random(0)
    spellings = ["Satz {}.", "satz {} !", "SATZ{}", "Sentence {}."]
    pairs = [
        tuple(rng.choice(spellings).format(rng.randrange(2500)) for _ in "st") for _ in range(1500)
    ]
    sets = built(pairs, split)
    assert sum(len(sides(own)) for own in sets.values()) == len(
        set().union(*map(sides, sets.values()))
    )
    for name, size in (item.split("=") for item in split.split(",")):
        assert len(sets[name]) == int(size) if size.isdigit() else len(sets[name]) > 10
    report = read_report("out")
    assert report["statistics"]["splits"] == {name: len(own) for name, own in sets.items()}
    assert report["kept"] + report["rejected"]["held_out_overlap"] == 1500
    for pair in read_rejections("out"):
        if "detail" in pair:
            assert sides([(pair["src"], pair["tgt"])]) & sides(sets[pair["detail"]["split"]])


def test_with_a_share_no_pair_changes_its_split():
    pairs = [(f"Satz &amp; {n}" + " x" * (n % 7), f"Sentence {n}") for n in range(1500)]
    before = built(pairs[:1000], "dev=10%,test=5%")
    after = built(pairs[::-1], "test=5%,dev=10%", [Entities(), Length(max_len=7)])
    for name, own in before.items():
        earlier = {tgt for src, tgt in own if len(src.split()) <= 7}
        assert earlier == {tgt for _, tgt in after[name] if int(tgt.split()[1]) < 1000}
    assert 70 < len(before["dev"]) < 130


def test_with_a_count_only_new_pairs_displace_old_ones():
    pairs = numbered_pairs(1100)
    before, after = (built(own, "dev=100,test=100") for own in (pairs[:1000], pairs))
    for name in "dev", "test":
        assert len(set(after[name]) - set(before[name]) - set(pairs[1000:])) <= 2
        assert len(set(before[name]) - set(after[name])) < 25


def test_the_seed_chooses_and_a_held_out_set_has_no_copies():
    first, second = (built(numbered_pairs(200) * 3, {"dev": 50}, seed=seed) for seed in (0, 1))
    assert len(set(first["dev"])) == 50 > len(set(first["dev"]) & set(second["dev"]))
    assert len(first["train"]) == 450


@pytest.mark.parametrize(
    ("split", "status", "message"),
    [
        ("dev=11", 3, "larger than the corpus"),
        ("dev=6,test=6", 3, "larger than the corpus"),
        ("dev=10", 3, "none of the 10 pairs for training"),
        ("dev=60%,test=40%", 2, "100% or more"),
        ("train=5", 2, "train is all the rest"),
        ("dev=0.1", 2, "dev=2000,test=0.5%"),
        ("../dev=1", 2, "not ../dev=1"),
        ("dev=1,dev=2", 2, "only once"),
    ],
)
def test_a_split_that_cannot_be(split, status, message):
    result = cli(*write_pairs(numbered_pairs(10)), "--split", split)
    assert (result.exit_code, sorted(os.listdir())) == (status, ["a.de", "a.en"])
    assert message in result.stderr
