"""The report as one page, which fetches nothing."""
