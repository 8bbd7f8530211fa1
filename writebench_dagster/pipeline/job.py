"""A selection of partitions to work on."""

from dataclasses import dataclass

from writebench_dagster.models.writers import Writer
from writebench_dagster.results.coverage import Coverage
from writebench_dagster.store.rows import STAGES
from writebench_dagster.workspace.setup import SuiteSetup

Reached = dict[tuple[str, int], Coverage]  # how far each partition has got, by model name and iteration


@dataclass(frozen=True)
class Job:
    setup: SuiteSetup
    writers: tuple[Writer, ...]
    iterations: tuple[int, ...]
    stages: tuple[str, ...] = STAGES
    named: frozenset[str] = frozenset()  # models asked for by name, which a held revision must be

    @property
    def partitions(self) -> list[tuple[Writer, int]]:
        return [(writer, iteration) for writer in self.writers for iteration in self.iterations]

    def may_draft(self, writer: Writer) -> bool:
        is_served = writer.name in self.named or not self.setup.roster.is_held(writer)
        return is_served and not writer.config.frozen
