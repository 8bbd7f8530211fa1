"""The batch APIs: how each takes many requests at once, and gives back their results."""
