from dataclasses import replace

import pytest

from corpusclean import Pipeline
from corpusclean.run.wording import for_library


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("--max-len may be too low", "Length.max_len may be too low"),
        ("--src-lang or --tgt-lang may be wrong", "src_lang or tgt_lang may be wrong"),
        ("as in --tgt-lang hin_Latn", "as in tgt_lang='hin_Latn'"),
        ("--trainer hf keeps pairs", "Model(trainer='hf') keeps pairs"),
        ("--trainer allows for them", "Model.trainer allows for them"),
        ("try --encoding cp1252:utf-8", "try Input(encoding=('cp1252', 'utf-8'))"),
        ("--dedup removes copies", "Dedup() removes copies"),
        ("min_len (--min-len) is 5", "Length.min_len is 5"),
        ("another separator (--format), or", "another separator (Input.format), or"),
        ("read a--mono.txt, d/--mono and '--mono'", "read a--mono.txt, d/--mono and '--mono'"),
        ("Marian's --max-length 50", "Marian's --max-length 50"),
    ],
)
def test_options_become_parameters(text, expected):
    report = replace(Pipeline().stream([]).report, notes=[text], warnings=[text])
    assert for_library(report).notes == for_library(report).warnings == [expected]
