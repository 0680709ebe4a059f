"""What a rebuild must keep: the held-out sets and the vocabulary, and their lock."""
