"""What a run reads: which files, what they hold, and their ranges."""
