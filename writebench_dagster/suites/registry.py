"""The suites by name. Each is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from writebench_dagster.config.schema import Config
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError

if TYPE_CHECKING:
    from writebench_dagster.suites.base import Suite

SUITES = {
    "creative": "creative:Creative",
    "longform": "longform.suite:Longform",
    "elements": "elements:Elements",
    "creativity": "creativity:Creativity",
    "voice": "voice.suite:Voice",
}


def suite_class(name: str) -> "type[Suite[Any]]":
    module, _, attribute = SUITES[name].partition(":")
    return getattr(import_module(f"writebench_dagster.suites.{module}"), attribute)


def chosen_suite(config: Config, name: str | None) -> str:
    """The suite that a command is about: the one named, or else the config's first."""
    for known in [*config.suites, *([name] if name else [])]:
        if known not in SUITES:
            raise InputError(f"There is no suite called {known!r}. {nearest(known, SUITES)}")
    if not config.suites or (name and name not in config.suites):
        raise InputError(f"Switch a suite on: add the line [suites.{name or 'creative'}] to writebench.toml.")
    return name or next(iter(config.suites))
