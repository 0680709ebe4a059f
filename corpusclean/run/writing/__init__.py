"""The last pass: workers render and compress, and their pieces are joined in order."""
