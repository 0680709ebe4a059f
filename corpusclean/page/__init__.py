"""A run or a survey as one HTML page, which fetches nothing."""
