"""The one driver, which owns order, workers, the disk and the counts of every run."""
