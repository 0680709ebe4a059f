"""Lines of UTF-8 in bulk, and the scans over them."""
