"""Formats with a row for each pair, and columns or keys."""
