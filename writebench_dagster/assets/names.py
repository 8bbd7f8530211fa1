"""What one suite's parts are called in Dagster."""

from dataclasses import dataclass
from typing import Any

import dagster as dg

from writebench_dagster.engine.workspace import Workspace

CAUSE_TAG = "writebench/cause"
RANGE_START, RANGE_END = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
NAMED_TAG = "writebench/named"


@dataclass(frozen=True)
class Names:
    suite: str
    prefix: str | None = None

    def key(self, stage: str) -> dg.AssetKey:
        return dg.AssetKey([*filter(None, [self.prefix]), self.suite, stage])

    def of(self, what: str) -> str:
        """The name of a job, a sensor, a schedule or a set of partitions."""
        return f"{self.group}_{what}"

    @property
    def group(self) -> str:
        return self._prefixed(self.suite)

    @property
    def store(self) -> str:
        return self._prefixed("writebench_store")

    @property
    def models(self) -> str:
        return self._prefixed("writebench_models")

    def partitions(self, iterations: list[int]) -> dg.MultiPartitionsDefinition:
        return dg.MultiPartitionsDefinition(
            {
                "model": dg.DynamicPartitionsDefinition(name=self.of("models")),
                "iteration": dg.StaticPartitionsDefinition([str(iteration) for iteration in iterations]),
            }
        )

    def open(self, context: Any) -> Workspace:
        """The workspace of an asset's, a sensor's or a schedule's context."""
        return getattr(context.resources, self.store).open()

    def _prefixed(self, name: str) -> str:
        return f"{self.prefix}_{name}" if self.prefix else name


def partition_key(model: str, iteration: int) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"model": model, "iteration": str(iteration)})
