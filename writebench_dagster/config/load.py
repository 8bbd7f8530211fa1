"""Read writebench.toml and the .env beside it."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from writebench_dagster.config.checkpoints import Checkpoint
from writebench_dagster.config.schema import Config, ModelConfig, ProviderConfig
from writebench_dagster.config.sweeps import is_sweep, stem_of, swept
from writebench_dagster.config.validation import nearest, validate
from writebench_dagster.errors import InputError
from writebench_dagster.readers.files import read_env, read_toml

CONFIG_NAME = "writebench.toml"
BUILT_IN_PROVIDERS: dict[str, dict[str, Any]] = {
    "openrouter": {"base_url": "https://openrouter.ai/api/v1", "api_key_env": "OPENROUTER_API_KEY"},
    "openai": {"base_url": "https://api.openai.com/v1", "api_key_env": "OPENAI_API_KEY"},
    "anthropic": {"base_url": "https://api.anthropic.com/v1", "api_key_env": "ANTHROPIC_API_KEY"},
    "gemini": {
        "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "api_key_env": "GEMINI_API_KEY",
    },
    "ollama": {"base_url": "http://127.0.0.1:11434/v1", "concurrency": 2},
}
WRITERS_WITHOUT_ENDPOINT = ("local", "folder", "recipe")
JUDGES_WITHOUT_ENDPOINT = ("local", "builtin")
SHORTEST_REAL_KEY = 16
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|AUTH(?!OR\b|OR_)|COOKIE|^SIG", re.I)
# Dagster hides a partition whose key holds "|", and its backfills break on the rest.
_BREAKS_PARTITIONS = re.compile(r"[|,\[\]\x00-\x1f]|\.\.\.")


@dataclass(frozen=True)
class Settings:
    """A checked config, the folder that it governs and the variables that it can see."""

    root: Path
    config: Config
    variables: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    sweeps: Mapping[str, list[str]] = field(default_factory=dict)  # the rows that each one's name stands for
    arriving: tuple[Checkpoint, ...] = ()  # those that this command brings, which are not stored yet
    accepts_lost_ledger: bool = False  # this command may go on with an empty one

    def changed(self, **keys: Any) -> "Settings":
        """Copy the settings, with other values for these top-level keys of the config."""
        return replace(self, config=self.config.model_copy(update=keys))

    def key_of(self, endpoint: ProviderConfig | None) -> str:
        return self.variables.get(endpoint.api_key_env or "", "").strip() if endpoint else ""

    def scrub(self, text: str, is_prose: bool = False) -> str:
        """Hide the secrets. Prose keeps those that may be its own words, such as a placeholder for a key."""
        for secret in self.secrets:
            if not is_prose or (len(secret) >= SHORTEST_REAL_KEY and " " not in secret):
                text = text.replace(secret, "[key]")
        return text

    def with_sweeps_expanded(self, names: Iterable[str]) -> list[str]:
        """Put a sweep's rows in the place of its name."""
        return [row for name in names for row in self.sweeps.get(name, [name])]

    def scrub_keys(self, text: str) -> str:
        """Hide only what a variable named as a secret holds: `scrub` also hides harmless headers."""
        names = {provider.api_key_env for provider in self.config.providers.values()}
        for name, value in self.variables.items():
            if (name in names or is_secret_name(name)) and value.strip() in self.secrets:
                text = text.replace(value.strip(), "[key]")
        return text


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def variables_named(value: Any) -> list[str]:
    """List the ${VARIABLES} in a config, or in one of its values."""
    return sorted(set(_VARIABLE.findall(str(value))))


def load_settings(path: Path) -> Settings:
    if not path.is_file():
        raise InputError(
            f"There is no {path.name} in {path.resolve().parent}. "
            "Run `writebench init` to write one, or change to your workspace's folder."
        )
    return settings_from(read_toml(path), path.resolve().parent, path.name)


def variables_in(root: Path) -> dict[str, str]:
    """The environment, over the folder's .env."""
    stored = read_env(root / ".env") if (root / ".env").is_file() else {}
    return {**stored, **{name: value for name, value in os.environ.items() if value}}


def settings_from(table: Mapping[str, Any], root: Path, source: str = CONFIG_NAME) -> Settings:
    variables = variables_in(root)
    used: set[str] = set()
    # A sweep's names are made before variables are filled in, so that they hold no secret.
    tables = dict(enumerate(table["models"], 1)) if isinstance(table.get("models"), list) else {}
    rows = {number: swept(each, f"{source}: models[{number}]") for number, each in tables.items()}
    rows = _expand(rows, variables, used, source)
    expanded = _expand(dict(table), variables, used, source)
    expanded |= {"models": [each[0] for each in rows.values()]} if rows else {}
    if isinstance(given := expanded.setdefault("providers", {}), dict):
        for name, defaults in BUILT_IN_PROVIDERS.items():
            if isinstance(own := given.get(name, {}), dict):
                given[name] = {**defaults, "dialect": name, **own}
    config = validate(Config, expanded, source)
    models = [(n, validate(ModelConfig, row, source, f"models[{n}]")) for n in rows for row in rows[n]]
    stems = {
        n: _expand(stem_of(each), variables, used, source) for n, each in tables.items() if is_sweep(each)
    }
    sweeps = _sweeps(stems, models)
    suites = {name: _with_rows(options, sweeps) for name, options in config.suites.items()}
    config = config.model_copy(update={"models": [entry for _, entry in models], "suites": suites})
    for name in {*WRITERS_WITHOUT_ENDPOINT, *JUDGES_WITHOUT_ENDPOINT, "import"} & set(config.providers):
        raise InputError(f"{source}: providers.{name} takes a name that is built in; call it something else.")
    _check_entries(config, "models", models, WRITERS_WITHOUT_ENDPOINT, source)
    _check_entries(config, "judges", enumerate(config.judges, 1), JUDGES_WITHOUT_ENDPOINT, source)
    names = {name for name in used if is_secret_name(name)}
    names |= {provider.api_key_env for provider in config.providers.values() if provider.api_key_env}
    names |= {str(v) for table in config.suites.values() for k, v in table.items() if k.endswith("_key_var")}
    secrets = {variables.get(name, "").strip() for name in names}
    for provider in config.providers.values():
        values = [*provider.headers.values(), *provider.query.values()]
        # An error may quote a value as it was sent, or the token without its scheme.
        secrets |= {form for v in values for form in (v, quote_plus(v), re.sub(r"^(Bearer|Basic) ", "", v))}
    longest_first = tuple(sorted((s for s in secrets if len(s) > 5), key=len)[::-1])
    return Settings(root, config, variables, longest_first, sweeps)


def name_fault(name: str) -> str | None:
    """What stops `name` from being a Dagster partition, if anything."""
    found = _BREAKS_PARTITIONS.search(name)
    return repr(found[0]) if found else "spaces at its ends" if name != name.strip() else None


def _expand(value: Any, variables: Mapping[str, str], used: set[str], source: str) -> Any:
    def lookup(match: re.Match[str]) -> str:
        if match[1] not in variables:
            raise InputError(f"{source} uses {match[0]}, which is not set. Export it, or add it to .env.")
        used.add(match[1])
        return variables[match[1]]

    if isinstance(value, dict):
        return {key: _expand(item, variables, used, source) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, variables, used, source) for item in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def _sweeps(stems: Mapping[int, str], models: list[tuple[int, ModelConfig]]) -> dict[str, list[str]]:
    """List the rows by their sweep's name, unless another entry has that name."""
    return {
        stem: [entry.name for number, entry in models if stems.get(number) == stem]
        for stem in set(stems.values()) - {entry.name for _, entry in models}
    }


def _with_rows(options: dict[str, Any], sweeps: Mapping[str, list[str]]) -> dict[str, Any]:
    """Put a sweep's rows in place of its name, in a suite's list of models."""
    if not isinstance(names := options.get("models"), list):
        return options
    return options | {"models": [row for name in names for row in sweeps.get(str(name), [name])]}


def _check_entries(
    config: Config,
    section: str,
    entries: Iterable[tuple[int, ModelConfig]],
    others: tuple[str, ...],
    source: str,
) -> None:
    providers, names = [*config.providers, *others], set()
    for number, entry in entries:
        where = f"{source}: {section}[{number}]"
        if entry.provider not in providers:
            raise InputError(
                f"{where}.provider is {entry.provider!r}, which {section} cannot use. "
                f"{nearest(entry.provider, providers)} An endpoint of your own goes under [providers.NAME]."
            )
        if entry.provider == "builtin" and entry.id != "style":
            raise InputError(f'{where}.id must be "style", the only built-in judge.')
        if entry.typed and (section == "models" or entry.provider in others):
            raise InputError(f"{where}.typed is for a judge behind an endpoint with logprobs; remove it.")
        if entry.suites is not None and section == "judges":
            raise InputError(f"{where}.suites is for models; a suite's own `judges` key chooses its panel.")
        _check_recipe(entry, where)
        if entry.frozen and section == "judges":
            raise InputError(f"{where}.frozen is for writers. To retire a judge, take it off the panel.")
        if fault := name_fault(entry.name):
            raise InputError(
                f"{where} is named {entry.name!r}, and a Dagster partition cannot hold {fault}. "
                "Set `name` to something plainer."
            )
        if entry.name in names:
            raise InputError(
                f"{where} is the second entry named {entry.name!r}, and the two cannot be told apart. "
                "Give a new checkpoint its own `revision`, and other settings their own `name`."
            )
        names.add(entry.name)


def _check_recipe(entry: ModelConfig, where: str) -> None:
    if entry.provider != "recipe":
        if entry.recipe:
            raise InputError(
                f'{where}.recipe goes with provider = "recipe"; change the provider or remove it.'
            )
        return
    if not (entry.recipe and entry.recipe.drafter and entry.recipe.editor):
        raise InputError(
            f'{where} needs recipe = {{ drafter = "NAME", editor = "NAME" }}, naming other entries.'
        )
    for key in ("effort", "temperature", "min_p", "max_tokens", "system", "extra_body", "price"):
        if key in entry.model_fields_set:
            raise InputError(f"{where}.{key} has no effect on a recipe; set it on the drafter or the editor.")
