"""The built-in stages, their usual order, and the presets."""
