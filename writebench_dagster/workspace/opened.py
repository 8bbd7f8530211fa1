"""A workspace that is open: its config as it was read, with its stores."""

from pathlib import Path
from typing import Self

from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings
from writebench_dagster.store.checkpoints import Checkpoints
from writebench_dagster.store.ledger import Budget
from writebench_dagster.store.stores import Store
from writebench_dagster.suites.registry import chosen_suite
from writebench_dagster.workspace.setup import SuiteSetup, set_up


class OpenWorkspace:
    """Use it in a `with` block. It keeps what it has read, so open it again to see an edit."""

    def __init__(
        self,
        settings: Settings,
        *,
        dry_run: bool = False,
        upgrade_data: bool = False,
        ledger_path: Path | None = None,
        measures_text: bool = True,
    ) -> None:
        """Open the stores.

        `upgrade_data` takes the package's suite data in place of the workspace's. Without `measures_text`,
        boards have no length, slop or repetition. `Store` describes the rest.
        """
        self.settings, self.config, self.root = settings, settings.config, settings.root
        self.store = Store(settings, dry_run, ledger_path)
        self._upgrade_data, self._measures_text = upgrade_data, measures_text
        self._setups: dict[str, SuiteSetup] = {}

    @classmethod
    def at(cls, path: Path = Path(CONFIG_NAME)) -> Self:
        return cls(load_settings(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def setup(self, suite: str | None = None) -> SuiteSetup:
        """Set up the named suite, or the first."""
        name = chosen_suite(self.config, suite)
        if name not in self._setups:
            self._setups[name] = set_up(self.store, name, self._upgrade_data, self._measures_text)
        return self._setups[name]

    def setups(self) -> list[SuiteSetup]:
        return [self.setup(name) for name in self.config.suites] or [self.setup()]

    def keep_checkpoints(self) -> None:
        """Store the checkpoints that this command brings. Call before spending on them."""
        Checkpoints(self.store).add(self.settings.arriving)

    def budget(self, scope: str, usd: float | None = None) -> Budget:
        return Budget(scope, self.config.budget_usd if usd is None else usd, self.config.total_budget_usd)
