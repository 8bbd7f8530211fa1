"""The voice suite, after ToneBench."""
