"""Stages that decide with the whole corpus in view."""
