"""Rewards for training loops; docs/rewards.md describes them.

None imports Dagster, and only a reward that has judges loads the ledger and the providers.
"""

from writebench_dagster.rewards.formulas import (
    creativity_metrics,
    creativity_prompts,
    creativity_reward,
    elements_judge_prompt,
    elements_metrics,
    elements_prompts,
    elements_reward,
)
from writebench_dagster.rewards.function import reward_function

__all__ = [
    "creativity_metrics",
    "creativity_prompts",
    "creativity_reward",
    "elements_judge_prompt",
    "elements_metrics",
    "elements_prompts",
    "elements_reward",
    "reward_function",
]
