"""What every reward function has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from writebench_dagster.rewards.samples import TrainerSample, read_samples
from writebench_dagster.suites.base import Suite


class RewardFunction(ABC):
    """An object rather than a closure, since trainers pickle it to send it to their workers."""

    __name__: str  # what TRL logs it under

    def __call__(self, prompts: Any, completions: Any, **keywords: Any) -> list[float | None]:
        samples = read_samples(prompts, completions, keywords)
        log = keywords.get("log_metric", lambda name, value: None)
        return self._score(samples, log) if samples else []

    def dataset(self) -> list[dict[str, Any]]:
        """List the suite's prompts as a trainer's rows, each with its `prompt` in chat form."""
        suite, rows = self._suite, []
        for prompt in suite.prompts:
            script = suite.script(prompt, 1)
            messages = [
                {"role": each.role, "content": each.content} for each in (*script.opening, script.turns[0])
            ]
            rows.append({"prompt": messages, "prompt_id": prompt.id})
        return rows

    @property
    @abstractmethod
    def _suite(self) -> Suite[Any]: ...

    @abstractmethod
    def _score(
        self, samples: Sequence[TrainerSample], log: Callable[[str, float], None]
    ) -> list[float | None]: ...
