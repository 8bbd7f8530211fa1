"""The planner, the ledgered call and each stage's loop. No Dagster."""
