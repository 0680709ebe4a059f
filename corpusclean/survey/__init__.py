"""Judges every corpus in some folders, and writes the recipe that builds a set from them."""
