"""Find the benchmarks. Each is imported only when it is used."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.schema import Config
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import DATA

if TYPE_CHECKING:
    from writebench_dagster.suites.base import Suite

DEFAULT_SUITE = "creative"


@cache
def suite_kinds() -> dict[str, str]:
    """Find each benchmark's module, by kind. A package keeps its class in a module called `suite`."""
    return {
        found.name: f"{__package__}.{found.name}" + (".suite" if found.ispkg else "")
        for found in pkgutil.iter_modules([str(Path(__file__).parent)])
        if (DATA / found.name).is_dir()
    }


def kind_of(config: Config, name: str) -> str:
    """Say which benchmark a suite of this name runs. Nothing else may take a suite's name for its kind."""
    table, kinds = config.suites.get(name, {}), suite_kinds()
    kind = table.get("kind", name)
    if isinstance(kind, str) and kind in kinds:
        return kind
    if "kind" in table:
        raise InputError(f"{CONFIG_NAME}: suites.{name}.kind is {kind!r}. {nearest(str(kind), kinds)}")
    if name in config.suites:
        raise InputError(
            f'{CONFIG_NAME}: suites.{name} needs a kind: add kind = "task" for a task of your own, or name '
            f"a benchmark. {nearest(name, kinds)}"
        )
    raise InputError(f"There is no suite called {name!r}. {nearest(name, {**config.suites, **kinds})}")


def suite_class(kind: str) -> "type[Suite[Any]]":
    base, module = import_module(f"{__package__}.base").Suite, import_module(suite_kinds()[kind])
    own: list[Any] = [
        each
        for _, each in inspect.getmembers(module, inspect.isclass)
        if issubclass(each, base) and each.__module__ == module.__name__
    ]
    if len(own) != 1:
        raise InputError(f"{module.__name__} must define one subclass of Suite, and defines {len(own)}.")
    return own[0]


def chosen_suite(config: Config, name: str | None) -> str:
    """Choose the suite that a command is about: the one named, or else the config's first."""
    for known in [*config.suites, *([name] if name else [])]:
        kind_of(config, known)
    if not config.suites or (name and name not in config.suites):
        raise InputError(
            f"Switch a suite on: add the line [suites.{name or DEFAULT_SUITE}] to writebench.toml."
        )
    return name or next(iter(config.suites))
