"""What the stages on tokens add to the report."""
