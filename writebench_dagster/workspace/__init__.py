"""A config with its stores, and each suite as that config sets it up."""
