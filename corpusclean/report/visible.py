"""Corpus text made fit to show: nothing in it may hide, or steer a terminal or a page."""

import unicodedata


def is_invisible(char: str) -> bool:
    """Controls, format characters such as the bidi overrides, and every space but the plain one."""
    return char != " " and unicodedata.category(char) in ("Cc", "Cf", "Cs", "Co", "Zs", "Zl", "Zp")


def visible(text: str) -> str:
    return "".join(f"<U+{ord(char):04X}>" if is_invisible(char) else char for char in text)
