"""Bytes on disk and in pipes: compression, lines, and outputs that appear together."""
