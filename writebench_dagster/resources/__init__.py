"""The Dagster resources."""
