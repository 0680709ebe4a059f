"""Languages as file extensions, column names and TMX attributes spell them."""

import re
from collections.abc import Sequence
from functools import cache

_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]{2,4})*")


@cache
def _codes_by_name() -> dict[str, str]:
    import pycld2

    return {name.lower(): code.partition("-")[0] for name, code in pycld2.LANGUAGES}


def _primary(name: str) -> str:
    return _codes_by_name().get(name) or re.split("[-_]", name)[0]


def language_of(name: str) -> str | None:
    """The tag, if this is one, such as `de` or `pt_BR`; or the code for a name like `German`."""
    tag = _TAG.fullmatch(name.lower())
    if tag and tag[1] in _codes_by_name().values():
        return name
    return _codes_by_name().get(name.lower())


def best_matches(wanted: str, tags: Sequence[str]) -> list[int]:
    """Where in `tags` a language is: exactly if possible, else `en` for `en-US` or the reverse."""
    wanted, *spelled = (tag.lower().replace("_", "-") for tag in (wanted, *tags))
    if wanted in spelled:
        return [at for at, tag in enumerate(spelled) if tag == wanted]
    return [
        at
        for at, tag in enumerate(spelled)
        if _primary(tag) == _primary(wanted) and not ("-" in tag and "-" in wanted)
    ]
