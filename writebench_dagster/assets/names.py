"""What one suite's parts are called in Dagster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import dagster as dg

from writebench_dagster.config.schema import ascii_name
from writebench_dagster.resources.models import ModelsResource
from writebench_dagster.resources.store import StoreResource
from writebench_dagster.resources.tables import TablesIOManager
from writebench_dagster.workspace.setup import SuiteSetup

CAUSE_TAG = "writebench/cause"
RANGE_START, RANGE_END = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
BACKFILL_TAG, NAMED_TAG = "dagster/backfill", "writebench/named"
WAITING_TAG, CARRIED_TAG = "writebench/waiting", "writebench/carries_on"

ResourceT = TypeVar("ResourceT")
Context = (
    dg.AssetExecutionContext
    | dg.OpExecutionContext
    | dg.SensorEvaluationContext
    | dg.ScheduleEvaluationContext
)


@dataclass(frozen=True)
class ResourceKey(Generic[ResourceT]):
    """A resource's key with its type. A prefix changes the key, so it cannot be a parameter's name."""

    key: str
    type: type[ResourceT]

    def of(self, context: Context) -> ResourceT:
        resource = getattr(context.resources, self.key)
        assert isinstance(resource, self.type)
        return resource


@dataclass(frozen=True)
class Names:
    suite: str
    prefix: str | None = None

    def key(self, stage: str) -> dg.AssetKey:
        return dg.AssetKey([*filter(None, [self.prefix]), ascii_name(self.suite), stage])

    def of(self, what: str) -> str:
        """Name a job, a sensor, a schedule or a set of partitions."""
        return f"{self.group}_{what}"

    @property
    def group(self) -> str:
        return self._prefixed(ascii_name(self.suite).replace("-", "_"))

    @property
    def store(self) -> ResourceKey[StoreResource]:
        return ResourceKey(self._prefixed("writebench_store"), StoreResource)

    @property
    def models(self) -> ResourceKey[ModelsResource]:
        return ResourceKey(self._prefixed("writebench_models"), ModelsResource)

    @property
    def tables(self) -> ResourceKey[TablesIOManager]:
        return ResourceKey(self._prefixed("writebench_tables"), TablesIOManager)

    def partitions(self, iterations: Sequence[int]) -> dg.MultiPartitionsDefinition:
        return dg.MultiPartitionsDefinition(
            {
                "model": dg.DynamicPartitionsDefinition(name=self.of("models")),
                "iteration": dg.StaticPartitionsDefinition([str(iteration) for iteration in iterations]),
            }
        )

    @contextmanager
    def open(self, context: Context) -> Iterator[SuiteSetup]:
        """Open the workspace, and set this suite up."""
        with self.store.of(context).open() as workspace:
            yield workspace.setup(self.suite)

    def _prefixed(self, name: str) -> str:
        return f"{self.prefix}_{name}" if self.prefix else name


def partition_key(model: str, iteration: int) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"model": model, "iteration": str(iteration)})
