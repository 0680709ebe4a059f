import pytest

from corpusclean import Dedup, Length, LongWord, Lowercase, Model, Ratio, TokenIds, Write
from corpusclean.stages.completion import complete

MARIAN = Model(vocab="v.yml", trainer="marian")


@pytest.mark.parametrize(
    ("stages", "model", "names"),
    [
        ([Length(), Lowercase()], Model(), "length lowercase"),
        ([Ratio()], Model(tokenizer="chars"), "ratio"),
        ([], Model(tokenizer="m.model"), "token_ids"),
        ([Dedup()], MARIAN, "length trainer_quirks token_ids dedup"),
        (
            [Length(), Ratio(), LongWord(), Dedup()],
            MARIAN,
            "length ratio long_word trainer_quirks token_ids dedup",
        ),
        (
            [Write("ids"), Length(), TokenIds(), Lowercase()],
            MARIAN,
            "lowercase length trainer_quirks token_ids write",
        ),
    ],
)
def test_the_model_gets_its_checks_on_the_final_text(stages, model, names):
    completed = complete(stages, model)
    assert [stage.name for stage in completed] == names.split()
    assert complete(completed, model) == completed
