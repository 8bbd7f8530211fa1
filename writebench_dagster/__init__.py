"""WriteBench: which language model writes best for a task, how sure that is, and what it cost.

These are the public names; docs/python.md describes them. Each is imported on first use.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from writebench_dagster.version import VERSION

if TYPE_CHECKING:
    from writebench_dagster.api.compare import Comparison
    from writebench_dagster.api.pick import Pick
    from writebench_dagster.api.records import Estimate, RunResult, Spending
    from writebench_dagster.api.text_scores import Scores, TextScore
    from writebench_dagster.api.try_judge import JudgeTrial
    from writebench_dagster.api.workspace import Workspace
    from writebench_dagster.api.write import WriteResult
    from writebench_dagster.errors import InputError, StorageError, WriteBenchError

__version__ = VERSION
__all__ = [
    "Comparison",
    "Estimate",
    "InputError",
    "JudgeTrial",
    "Pick",
    "RunResult",
    "Scores",
    "Spending",
    "StorageError",
    "TextScore",
    "Workspace",
    "WriteBenchError",
    "WriteResult",
]
_HOMES = {
    "api.compare": ("Comparison",),
    "api.pick": ("Pick",),
    "api.records": ("Estimate", "RunResult", "Spending"),
    "api.text_scores": ("Scores", "TextScore"),
    "api.try_judge": ("JudgeTrial",),
    "api.workspace": ("Workspace",),
    "api.write": ("WriteResult",),
    "errors": ("InputError", "StorageError", "WriteBenchError"),
}

# Without a handler, Python would print our warnings.
logging.getLogger("writebench").addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
