"""One suite as a workspace sets it up."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.validation import validate
from writebench_dagster.errors import InputError, OptionError
from writebench_dagster.judging.pairwise import Pairing
from writebench_dagster.readers.files import place_of
from writebench_dagster.records import Prompt
from writebench_dagster.store.stores import Store
from writebench_dagster.store.suite_store import SuiteStore
from writebench_dagster.suites.base import JudgedSuite, Suite
from writebench_dagster.suites.placeholders import TemplateError
from writebench_dagster.suites.registry import kind_of, suite_class
from writebench_dagster.workspace.fingerprints import Fingerprints
from writebench_dagster.workspace.roster import Roster
from writebench_dagster.workspace.suite_data import SuiteData


@dataclass(frozen=True, eq=False)
class SuiteSetup:
    """The parts that working on a suite takes. Code that needs only one of them takes that one."""

    name: str
    suite: Suite[Any]
    data: SuiteData
    roster: Roster
    fingerprints: Fingerprints
    store: SuiteStore
    measures_text: bool

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        return {prompt.id: prompt for prompt in self.suite.prompts}

    @property
    def iterations(self) -> tuple[int, ...]:
        return tuple(range(1, self.suite.options.iterations + 1))

    @property
    def pairing(self) -> Pairing | None:
        return self.roster.pairing

    @property
    def criteria(self) -> Mapping[str, str]:
        return self.suite.criteria if isinstance(self.suite, JudgedSuite) else {}

    def check(self) -> None:
        """Raise every error of configuration now, before any call."""
        _ = self.roster.panel, self.fingerprints.setup
        for writer in self.roster.writers:
            try:
                _ = writer.template
            except TemplateError as error:
                place = place_of(self.suite.root / CONFIG_NAME, error.words, called=CONFIG_NAME)
                raise InputError(
                    f"{place}: the template of {writer.name} {error} If it is not meant for {self.name}, "
                    'name its own boards with suites = ["NAME"].'
                ) from None


def set_up(store: Store, name: str, upgrade_data: bool, measures_text: bool) -> SuiteSetup:
    settings = store.settings
    benchmark = suite_class(kind_of(settings.config, name))
    table = {key: value for key, value in settings.config.suites[name].items() if key != "kind"}
    options = validate(benchmark.Options, table, CONFIG_NAME, f"suites.{name}")
    data, own_store = SuiteData(store, name, benchmark.kind, upgrade_data), SuiteStore(store, name)
    try:
        suite = benchmark(options, data.files, settings.root)
        _ = options.exclude and suite.prompts  # so that a wrong id is given its line
    except OptionError as error:
        trail = (f"suites.{name}", *error.trail)
        place = place_of(settings.root / CONFIG_NAME, *trail, called=CONFIG_NAME)
        raise InputError(f"{place}: suites.{name}.{error}") from None
    roster = Roster(name, suite, settings.config, own_store.imports)
    fingerprints = Fingerprints(suite, roster, own_store.imports)
    return SuiteSetup(name, suite, data, roster, fingerprints, own_store, measures_text)
