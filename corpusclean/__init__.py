"""Clean parallel corpora for machine translation.

The public names are listed in `corpusclean/api.py`. They load on first use, which lets the commands
set NumPy's threads before it is imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from corpusclean.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        api = import_module("corpusclean.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
        raise AttributeError(f"module 'corpusclean' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(import_module("corpusclean.api").__all__)
