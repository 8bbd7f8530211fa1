"""The prompts, rubrics and templates that a workspace has pinned for a suite."""

import json
from functools import cached_property

from writebench_dagster.config.known_models import known_models
from writebench_dagster.errors import StorageError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.store.stores import Store
from writebench_dagster.suites.rules import DEFAULTS

_SWITCHED_ON = ("strips_stored_reasoning", "knows_languages", "reads_documents")


class SuiteData:
    def __init__(self, store: Store, name: str, kind: str, upgrade: bool) -> None:
        """With `upgrade`, the package's own data replaces what was pinned."""
        self._store, self._kind, self._upgrade = store, kind, upgrade
        self._path = f"data/{name}.json" if name == kind else f"data/{name}.{kind}.json"

    @cached_property
    def files(self) -> dict[str, str]:
        """The version that this workspace first ran, with no file that the package has gained since."""
        return (not self._upgrade and self._pinned()) or self._bundled()

    def pin(self) -> None:
        """Keep the data. Call before spending, so that a later package asks the same questions."""
        if not self._store.is_dry_run and (self._upgrade or not self._pinned()):
            self._store.files.write(self._path, json.dumps(self.files, indent=1).encode())

    def _bundled(self) -> dict[str, str]:
        defaults = dict.fromkeys(_SWITCHED_ON, True) | known_models().get(self._kind, {})
        return bundled_files(self._kind) | {DEFAULTS: json.dumps(defaults)}

    def _pinned(self) -> dict[str, str]:
        content = self._store.files.read(self._path)
        try:
            return {} if content is None else json.loads(content)
        except ValueError:
            raise StorageError(
                f"{self._store.files.where(self._path)} is damaged. Restore it, or see what the package's "
                "own data would cost with `writebench run --upgrade-data --dry-run`."
            ) from None
