"""A reward in the form that trainers call."""

import os
from pathlib import Path
from typing import Any

from writebench_dagster.rewards.base import RewardFunction
from writebench_dagster.rewards.creativity import CreativityReward


def reward_function(
    name: str,
    workspace: str | os.PathLike[str] = ".",
    *,
    budget_usd: float | None = None,
    **options: Any,
) -> RewardFunction:
    """Make a function of `prompts`, `completions` and any other keywords, which gives a list on 0–1.

    `name` is "creativity", "elements" or a suite of the workspace, and `options` are keys of that suite's
    table. `budget_usd` is for the whole life of the function. A completion that no judge scored gets None.
    """
    if name == "creativity":
        return CreativityReward(options)
    from writebench_dagster.rewards.judged import SuiteReward

    return SuiteReward(name, Path(workspace).expanduser().resolve(), budget_usd, options)
