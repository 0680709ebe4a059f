"""What a run writes: the names, whose they are, and how they appear."""
