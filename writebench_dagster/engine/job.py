"""A selection of partitions to work on."""

from dataclasses import dataclass

from writebench_dagster.engine.bench import STAGES, Bench
from writebench_dagster.providers.types import Model


@dataclass(frozen=True)
class Job:
    bench: Bench
    models: tuple[Model, ...]
    iterations: tuple[int, ...]
    stages: tuple[str, ...] = STAGES
    named: frozenset[str] = frozenset()  # models asked for by name, which a held revision must be

    @property
    def partitions(self) -> list[tuple[Model, int]]:
        return [(model, iteration) for model in self.models for iteration in self.iterations]

    def may_draft(self, model: Model) -> bool:
        return not model.config.frozen and (model.name in self.named or not self.bench.is_held(model))
