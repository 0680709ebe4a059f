"""The quality score: evidence that a pair is a translation, learned from the corpus itself."""
