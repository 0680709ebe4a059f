"""Formats of translation tools and test sets, which mark their segments up."""
