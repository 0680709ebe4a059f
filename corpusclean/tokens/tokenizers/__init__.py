"""Ways of splitting text into tokens."""
