"""Language tags and names, and language identification."""
