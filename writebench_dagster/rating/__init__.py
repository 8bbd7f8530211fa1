"""Ratings, intervals and the choice of pairs. No I/O."""
