"""Stages that give text the form in which it is written."""
