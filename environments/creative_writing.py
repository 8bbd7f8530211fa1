"""What `vf-eval creative-writing` imports."""

from writebench_dagster.tasksets import CreativeWriting, LocalEnv, OneTurnHarness

__all__ = ["CreativeWriting", "LocalEnv", "OneTurnHarness"]
