"""The text that must stay out of training, and how it is found in a corpus."""
