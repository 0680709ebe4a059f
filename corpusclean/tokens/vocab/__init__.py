"""Vocabularies, as each trainer saves them."""
