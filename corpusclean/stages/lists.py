"""Lists of stages that are made from others."""

from corpusclean.errors import unknown_name
from corpusclean.stage import Stage
from corpusclean.stages.presets import PRESETS
from corpusclean.stages.registry import implied, insert_in_order, kind_of


def preset(name: str, *changes: Stage) -> list[Stage]:
    """A preset's stages, in a new list. Each change replaces the stage of its kind, or is added."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    stages = [own for own in implied(PRESETS[name]()) if kind_of(own) not in map(kind_of, changes)]
    for stage in changes:
        insert_in_order(stages, stage)
    return stages
