from pathlib import Path

import pytest

from tests.helpers import SAMPLE, cli, write

RECIPE = """
format = 2
src_lang = "de"
tgt_lang = "en"

[[corpus]]
name = "train"
files = ["{}", "{}"]

[[corpus]]
name = "crawl"
files = "{}"
input = {{ src_col = {}, tgt_col = {} }}
"""


@pytest.mark.parametrize(("columns", "is_reversed"), [((3, 2), False), ((2, 3), True)])
def test_a_corpus_that_runs_against_the_first_earns_a_warning(folder, columns, is_reversed):
    crawl = Path(SAMPLE[0]).with_name("crawl.tsv")
    write("crawl.tsv", crawl.read_bytes() * 2)
    write("build.toml", RECIPE.format(*SAMPLE, "crawl.tsv", *columns))
    result = cli("--config", "build.toml", "-o", "out")
    assert result.exit_code == 0
    assert ("crawl: its source looks like the target of train" in result.stderr) == is_reversed
