"""The checkpoints that commands have put on the boards, and the generations imported for them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from writebench_dagster.config.checkpoints import Checkpoint
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.errors import StorageError
from writebench_dagster.records import fingerprint
from writebench_dagster.store.files import Files

if TYPE_CHECKING:  # `leaderboard` reads the checkpoints, and need not wait for the database
    from writebench_dagster.store.stores import Store

# One file for all suites, since what an endpoint serves concerns them all.
_PATH = "imports/checkpoints/all.json"
CHECKPOINTS_LOCK = "the checkpoints"
GENERATIONS = "generations"  # a collection of documents


@dataclass(frozen=True)
class Generation:
    """What a model wrote elsewhere for one prompt and iteration."""

    text: str
    status: str = "ok"  # or cut_off, or refused
    asked: Sequence[Sequence[str]] = ()  # the roles and texts that it answered, if not the writer's own


class Checkpoints:
    def __init__(self, store: "Store") -> None:
        self._store = store

    @cached_property
    def all(self) -> list[Checkpoint]:
        """Those stored when first read, and those that this command brings. The last served comes last."""
        return _merged(read_checkpoints(self._store.files), self._store.settings.arriving)

    def generations(self, checkpoint: Checkpoint) -> dict[str, Generation]:
        stored = self._store.documents.get(GENERATIONS, checkpoint.generations, {})
        return {place: Generation(**each) for place, each in stored.items()}

    def with_generations(self, checkpoint: Checkpoint, generations: Mapping[str, Generation]) -> Checkpoint:
        """Store the generations under their fingerprint. They count once the result is added."""
        stored = {place: asdict(each) for place, each in generations.items()}
        self._store.documents.put(GENERATIONS, {(key := fingerprint(stored)): stored})
        return replace(checkpoint, generations=key)

    def add(self, checkpoints: Sequence[Checkpoint]) -> None:
        if checkpoints:
            with self._store.lock(CHECKPOINTS_LOCK):
                self._write(_merged(read_checkpoints(self._store.files), checkpoints))

    def remove(self, suite: str, key: str) -> None:
        with self._store.lock(CHECKPOINTS_LOCK):
            self._write(
                each for each in read_checkpoints(self._store.files) if (each.suite, each.key) != (suite, key)
            )

    def _write(self, checkpoints: Iterable[Checkpoint]) -> None:
        stored = [vars(c) | {"entry": c.entry.model_dump(exclude_defaults=True)} for c in checkpoints]
        text = self._store.settings.scrub(json.dumps(stored, indent=1), is_prose=True)
        self._store.files.write(_PATH, text.encode())


def read_checkpoints(files: Files) -> list[Checkpoint]:
    content = files.read(_PATH)
    try:
        stored = json.loads(content) if content is not None else []
        return [Checkpoint(**each | {"entry": ModelConfig(**each["entry"])}) for each in stored]
    except (ValueError, KeyError, TypeError):
        raise StorageError(
            f"{files.where(_PATH)} is damaged. Restore it, or delete it and add the "
            "checkpoints again with `import` or `run --revision`; no reply is paid for twice."
        ) from None


def _merged(known: Iterable[Checkpoint], new: Iterable[Checkpoint]) -> list[Checkpoint]:
    merged = {(each.suite, each.key): each for each in known}
    for each in new:
        place = each.suite, each.key
        was = merged.get(place, each)
        if each.is_served:
            merged.pop(place, None)
        merged[place] = replace(
            each if each.is_served else was, generations=each.generations or was.generations
        )
    return list(merged.values())
