"""Rows that a command puts on a board, with no entry of their own in the config."""

from dataclasses import dataclass

from writebench_dagster.config.schema import ModelConfig

UNNAMED = "checkpoint"  # the id of a model whose rows give only their revision


@dataclass(frozen=True)
class Checkpoint:
    suite: str
    key: str  # the model's
    entry: ModelConfig  # as it was then, so that the row outlives an edit to the config
    is_served: bool = False  # by `run --revision`
    generations: str = ""  # a fingerprint of those that were imported for it


def revised(entry: ModelConfig, revision: str) -> ModelConfig:
    """Copy an entry for another revision: `tuned (high)` becomes `tuned@step-200 (high)`."""
    stem, bracket, settings = entry.name.partition(" (")
    stem = stem.removesuffix(f"@{entry.revision}") if entry.revision else stem
    return entry.model_copy(update={"revision": revision, "name": f"{stem}@{revision}{bracket}{settings}"})
