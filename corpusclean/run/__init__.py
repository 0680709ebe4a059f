"""Runners own order, workers and counting."""
