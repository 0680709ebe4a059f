"""A whole corpus: its files, its ranges, its alignment, and where its output goes."""
