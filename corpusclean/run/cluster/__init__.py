"""Running a job on Dask distributed. Needs the extra `cluster`, and a disk that all can see."""
