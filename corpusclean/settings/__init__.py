"""Pipelines and recipes as TOML files, and how options override them."""
