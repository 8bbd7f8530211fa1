"""Find all that a workspace holds of one model, and erase it."""
