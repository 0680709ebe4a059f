"""A run or a survey as one HTML page, which fetches nothing."""

from typing import Any


def make_page(*run: Any) -> bytes:
    """`render.page_of`, which is slow to load and seldom needed."""
    from corpusclean.page.render import page_of

    return page_of(*run)
