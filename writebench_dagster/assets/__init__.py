"""Dagster assets; each connects the resources to the pipeline or the board."""
