"""The training form of creativity, which needs no judge and no workspace."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers.neighbours import bundled_neighbours
from writebench_dagster.rewards.base import RewardFunction
from writebench_dagster.rewards.formulas import bundled_suite
from writebench_dagster.rewards.samples import TrainerSample
from writebench_dagster.suites.broken import FLOOR, says_nothing
from writebench_dagster.suites.creativity import Creativity
from writebench_dagster.text.bounded_creativity import bounded_creativity
from writebench_dagster.text.copying import is_copied


class CreativityReward(RewardFunction):
    def __init__(self, options: Mapping[str, Any]) -> None:
        if "reward_weights" in options:
            raise InputError(
                "reward_weights belongs to the original formula, which is creativity_reward(). "
                "The training form has no weights; remove it."
            )
        self.__name__, self._options = "creativity", dict(options)
        _ = self._suite

    @property
    def _suite(self) -> Creativity:
        return bundled_suite(Creativity, **self._options)

    def _score(
        self, samples: Sequence[TrainerSample], log: Callable[[str, float], None]
    ) -> list[float | None]:
        return list(map(training_creativity, samples))


def training_creativity(sample: TrainerSample) -> float:
    text = sample.completion
    if says_nothing(text) or is_copied(text, sample.prompt):
        return FLOOR
    return bounded_creativity(text, *bundled_neighbours())
