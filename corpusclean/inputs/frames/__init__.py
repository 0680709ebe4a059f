"""Tables in memory: pandas and Polars frames, Arrow tables and Hugging Face data sets."""
