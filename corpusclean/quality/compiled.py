"""The score's compiled loops, or None where NumPy has to do their work."""

from corpusclean.text.compiled import compiled_module

loops = compiled_module("corpusclean.quality._loops")
