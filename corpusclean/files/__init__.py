"""Bytes on disk and in pipes: archives, compression and lines."""
