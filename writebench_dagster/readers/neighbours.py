"""The fitted odds of neighbouring words and sentences."""

import json
from functools import cache

from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.text.neighbours import Neighbours


@cache
def bundled_neighbours() -> tuple[Neighbours, Neighbours]:
    """For words, and for sentences."""
    stored = json.loads(bundled_files("neighbours")["model.json"])
    return Neighbours(stored["words"]), Neighbours(stored["sentences"])
