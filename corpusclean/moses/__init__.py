"""The behaviour of the Moses script clean-corpus-n.perl, on our engine."""
