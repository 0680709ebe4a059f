"""Tokens and ids as a trainer will see them."""
