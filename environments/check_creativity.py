"""What `vf-eval check-creativity` imports."""

from writebench_dagster.tasksets import CheckCreativity, LocalEnv, OneTurnHarness

__all__ = ["CheckCreativity", "LocalEnv", "OneTurnHarness"]
