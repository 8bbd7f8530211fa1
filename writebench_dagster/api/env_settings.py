"""vf-eval's flags, as the settings of a workspace with one model and one suite."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from writebench_dagster.config.load import (
    BUILT_IN_PROVIDERS,
    CONFIG_NAME,
    Settings,
    name_fault,
    settings_from,
    variables_in,
)
from writebench_dagster.config.schema import Config, ProviderConfig
from writebench_dagster.config.validation import validate
from writebench_dagster.errors import InputError
from writebench_dagster.readers.files import parse_json, read_toml
from writebench_dagster.suites.environments import environment_suite, original_defaults
from writebench_dagster.suites.registry import suite_class

_PROVIDER = "-b"
_DEFAULT_KEY = "OPENAI_API_KEY"
_KEPT_FROM_CONFIG = ("budget_usd", "total_budget_usd", "storage")
_NOT_ARGUMENTS = {
    "limit": "use -n",
    "iterations": "use -r",
    "models": "use -m",
    "judges": "use judge_models",
    "anchors": "remove it",
}


@dataclass(frozen=True)
class Flags:
    environment: str
    writer: Mapping[str, Any]  # the keys of a [[models]] entry
    examples: int
    rollouts: int
    arguments: str
    base_url: str
    key_variable: str | None
    concurrency: int


def env_settings(flags: Flags, root: Path) -> Settings:
    """A writebench.toml in the folder lends its budgets, its storage and the writer's price."""
    suite, variables = environment_suite(flags.environment), variables_in(root)
    kept, own = _lent(root), config_table(root)
    entries = validate(Config, {**kept, "models": own.get("models", [])}, CONFIG_NAME).models
    name = flags.writer["id"]
    if not name.strip():
        raise InputError("-m is empty. Give the model's id.")
    price = next((entry.price.model_dump() for entry in entries if entry.id == name and entry.price), None)
    writer = {**flags.writer, "provider": _PROVIDER, "name": "model" if name_fault(name) else name}
    table = {
        "providers": {_PROVIDER: _endpoint(flags, variables)},
        "models": [writer | {"price": price}],
        "suites": {suite: _suite_table(flags, suite, variables)},
    }
    return settings_from(kept | table, root, "writebench env")


def scoring_settings(environment: str, arguments: Mapping[str, Any], root: Path) -> Settings:
    """The same suite and judges with no writer, for drafts that vf-eval itself has sampled."""
    suite = environment_suite(environment)
    table = _with_defaults(suite, arguments, variables_in(root), environment)
    return settings_from(_lent(root) | {"suites": {suite: table}}, root, environment)


def config_table(root: Path) -> dict[str, Any]:
    """Read the folder's writebench.toml as it is written. Without one, the table is empty."""
    return read_toml(root / CONFIG_NAME) if (root / CONFIG_NAME).is_file() else {}


def _lent(root: Path) -> dict[str, Any]:
    return {key: value for key, value in config_table(root).items() if key in _KEPT_FROM_CONFIG}


def _endpoint(flags: Flags, variables: Mapping[str, str]) -> dict[str, Any]:
    url = validate(ProviderConfig, {"base_url": flags.base_url}, "-b").base_url
    validate(ProviderConfig, {"base_url": url, "api_key_env": flags.key_variable}, "-k")
    usual = {provider["base_url"]: provider.get("api_key_env") for provider in BUILT_IN_PROVIDERS.values()}
    key = flags.key_variable or usual.get(url, _DEFAULT_KEY if variables.get(_DEFAULT_KEY) else None)
    return {"base_url": url, "api_key_env": key, "concurrency": flags.concurrency}


def _suite_table(flags: Flags, suite: str, variables: Mapping[str, str]) -> dict[str, Any]:
    arguments = parse_json(flags.arguments, "-a")
    if not isinstance(arguments, dict):
        raise InputError("""-a takes a JSON object, such as '{"name": "value"}'.""")
    for key in arguments.keys() & _NOT_ARGUMENTS.keys():
        raise InputError(f"-a: {key} is not an argument of {flags.environment}; {_NOT_ARGUMENTS[key]}.")
    if flags.examples < 1 and flags.examples != -1:
        raise InputError(f"-n is {flags.examples}. Give a number of prompts, or -1 for all.")
    size = {"iterations": flags.rollouts, "limit": None if flags.examples == -1 else flags.examples}
    return _with_defaults(suite, arguments | size, variables, "-a")


def _with_defaults(
    suite: str, arguments: Mapping[str, Any], variables: Mapping[str, str], source: str
) -> dict[str, Any]:
    given = {key: value for key, value in arguments.items() if value is not None}
    table = original_defaults(suite, variables) | given
    validate(suite_class(suite).Options, table, source)
    return table
