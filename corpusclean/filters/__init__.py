"""Stages that reject pairs."""
