"""Languages as file extensions, column names and TMX attributes spell them."""

import re
from collections.abc import Sequence
from functools import cache

from corpusclean.language.identification import Language

_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{2,4})*")
_WITH_SCRIPT = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")  # as in FLORES, which has rare languages too


@cache
def _codes_by_name() -> dict[str, str]:
    import pycld2

    return {name.lower(): _code(tag.lower()) for name, tag in pycld2.LANGUAGES if "X_" not in name}


def _code(tag: str) -> str:
    return Language.parse(tag).code if _TAG.fullmatch(tag) else tag


def _primary(name: str) -> str:
    return _codes_by_name().get(name) or _code(name)


def language_of(name: str) -> str | None:
    """The tag, if this is one, such as `deu` or `pt_BR`; or the code for a name like `German`."""
    if _WITH_SCRIPT.fullmatch(name) or _code(name.lower()) in {"nb", *_codes_by_name().values()}:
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
