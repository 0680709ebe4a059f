"""Reading and writing corpus files."""
