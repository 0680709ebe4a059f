"""What a run keeps on disk: the spill, and the cache with the key that says when it is valid."""
