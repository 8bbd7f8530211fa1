"""The static site and the rating page."""
