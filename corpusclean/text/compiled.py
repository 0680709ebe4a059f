"""Compiled code is optional. Each function has a twin in NumPy that gives the same answer."""

import os
from importlib import import_module
from typing import Any


def compiled_module(name: str) -> Any:
    """The module, or None if it was not built or CORPUSCLEAN_PURE_PYTHON is set."""
    if os.environ.get("CORPUSCLEAN_PURE_PYTHON"):
        return None
    try:
        return import_module(name)
    except ImportError:
        return None


scan = compiled_module("corpusclean.text._scan")
