"""Dagster assets; each connects the resources to the engine."""
