"""An eight-chapter story, planned and written in one conversation, after EQ-Bench Longform v1.1."""

from writebench_dagster.suites.longform.suite import Longform, LongformOptions

__all__ = ["Longform", "LongformOptions"]
