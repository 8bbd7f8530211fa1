"""The keys of writebench.toml."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Api = Literal["chat", "completions", "messages"]
Tier = Literal["standard", "flex", "batch"]
_PATHS: dict[str, Api] = {"/chat/completions": "chat", "/completions": "completions", "/messages": "messages"}
_SUITE_NAME = re.compile(r"\w[\w-]{0,49}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)


class ConfigTable(BaseModel):
    """A config table: unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Price(ConfigTable):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class ProviderConfig(ConfigTable):
    base_url: str
    api_key_env: str | None = None
    api: Api | None = None  # default: the dialect's
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    query: dict[str, str] = Field(default_factory=dict, repr=False)
    tier: Tier = "standard"
    stream: bool = True
    catalogue: bool = True
    concurrency: int = Field(default=16, ge=1, le=5000)
    timeout: float = Field(default=600, gt=0)
    silence_timeout: float | None = Field(default=None, gt=0)  # default: half of `timeout`
    max_retries: int = Field(default=5, ge=0, le=100)
    retry_delay: float = Field(default=0.5, ge=0)
    dialect: Literal["openai", "openrouter", "anthropic", "gemini", "ollama", "generic"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _api_from_address(cls, table: Any) -> Any:
        """Take a whole address, as providers' docs give it, for its base and its API."""
        if isinstance(table, dict) and isinstance(url := table.get("base_url"), str):
            url = url.strip().rstrip("/")
            for path, api in _PATHS.items():
                if url.endswith(path):
                    return {**table, "base_url": url.removesuffix(path), "api": table.get("api") or api}
        return table

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.strip().isprintable()):
                raise ValueError('must be names with one line of ASCII each, such as { api-key = "${KEY}" }')
        return {name: value.strip() for name, value in headers.items()}

    @field_validator("base_url")
    @classmethod
    def _http_url(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://127.0.0.1:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "must hold no password or query; a key goes in api_key_env, and the rest in query"
            )
        return url.strip().rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and len(name) <= 64):
            raise ValueError("must be the name of a variable, such as MY_KEY, and not the key itself")
        return name


class RecipeConfig(ConfigTable):
    """Many drafts by one entry, merged and rewritten by another."""

    drafter: str | None = None
    editor: str | None = None
    judges: list[str] | None = None  # default: the suite's panel
    drafts: int = Field(default=10, ge=1, le=30)
    rounds: int = Field(default=1, ge=0, le=3)


class ModelConfig(ConfigTable):
    """A writer or a judge. The loader fills in `name`."""

    id: str = Field(min_length=1)
    provider: str
    name: str = ""
    lab: str | None = None
    effort: str | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    min_p: float | None = Field(default=None, ge=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    system: str | None = None
    template: str | None = Field(default=None, min_length=1)  # a writer's own wording of each prompt
    extra_body: dict[str, Any] = Field(default_factory=dict)
    price: Price | None = None
    tier: Tier | None = None  # default: the provider's
    revision: str | None = None
    frozen: bool = False
    typed: bool = False  # a judge that answers through logprobs
    suites: list[str] | None = None  # the only boards that a writer is on
    recipe: RecipeConfig | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_name(cls, table: Any) -> Any:
        if isinstance(table, dict) and not table.get("name") and isinstance(table.get("id"), str):
            revision = f"@{table['revision']}" if table.get("revision") else ""
            effort = f" ({table['effort']})" if table.get("effort") else ""
            return {**table, "name": table["id"] + revision + effort}
        return table

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request_alone(cls, body: dict[str, Any]) -> dict[str, Any]:
        # These would get round the budget's reservation or the ledger's key.
        for key in ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"):
            if key in body:
                raise ValueError(f"cannot hold {key!r}; remove it (the output cap is the max_tokens key)")
        return body


class SuiteOptions(ConfigTable):
    """The keys that every suite takes; each suite adds its own."""

    iterations: int = Field(default=1, ge=1, le=100)
    limit: int | None = Field(default=None, ge=1)
    exclude: list[str | int] = Field(default_factory=list)  # the ids of prompts
    judges: list[str] | None = None
    models: list[str] | None = None
    anchors: dict[str, float] | None = None
    prompts: str | None = None
    unanswered: Literal["floor", "skip", "judge"] | None = None  # default: the suite's


class ReportOptions(ConfigTable):
    include_private: bool = False


class Automation(ConfigTable):
    """Both spend money unattended, so both are off by default."""

    nightly: bool = False
    time: str = Field(default="02:00", pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")
    timezone: str = "UTC"
    new_models: bool = False

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("must be a zone name such as Europe/Lisbon") from None
        return zone


class Storage(ConfigTable):
    ledger_url: str | None = Field(default=None, repr=False)
    tables_url: str | None = None
    tables_options: dict[str, Any] = Field(default_factory=dict, repr=False)


class Cluster(ConfigTable):
    """Its presence sends Dagster's runs to `writebench worker`."""

    broker_url: str | None = Field(
        default=None, pattern=r"^rediss?://", repr=False
    )  # default: the ledger's Postgres


class Config(ConfigTable):
    budget_usd: float | None = Field(default=None, ge=0)
    total_budget_usd: float | None = Field(default=None, ge=0)
    providers: dict[str, ProviderConfig] = Field(default_factory=dict)
    models: list[ModelConfig] = Field(default_factory=list)
    judges: list[ModelConfig] = Field(default_factory=list)
    suites: dict[str, dict[str, Any]] = Field(default_factory=dict)
    automation: Automation = Field(default_factory=lambda: Automation.model_validate({}))
    storage: Storage = Field(default_factory=lambda: Storage.model_validate({}))
    report: ReportOptions = Field(default_factory=lambda: ReportOptions.model_validate({}))
    cluster: Cluster | None = None

    @field_validator("suites")
    @classmethod
    def _plain_names(cls, suites: dict[str, Any]) -> dict[str, Any]:
        # A name is also a folder, a part of a link and a part of Dagster's names.
        seen: dict[str, str] = {}
        for name in suites:
            if not _SUITE_NAME.fullmatch(name):
                raise ValueError(f"cannot be named {name!r}; use up to 50 letters, digits, _ and -")
            if (twin := seen.setdefault(ascii_name(name.casefold()).replace("-", "_"), name)) != name:
                raise ValueError(f"{twin} and {name} are named too much alike; rename one")
        return suites

    @model_validator(mode="after")
    def _only_called_writers_have_templates(self) -> Self:
        for entry in [*self.judges, *(e for e in self.models if e.provider in ("folder", "recipe"))]:
            if entry.template:
                raise ValueError(f"{entry.name} has a template, which only a writer that is called can use")
        return self

    @model_validator(mode="after")
    def _workers_share_storage(self) -> Self:
        if self.cluster and not (self.storage.ledger_url and self.storage.tables_url):
            raise ValueError(
                "[cluster] needs storage.ledger_url and storage.tables_url, for workers to share"
            )
        return self

    @model_validator(mode="after")
    def _unattended_needs_a_budget(self) -> Self:
        if (self.automation.nightly or self.automation.new_models) and self.budget_usd is None:
            raise ValueError("[automation] spends unattended, so set budget_usd at the top of the file")
        return self


def ascii_name(suite: str) -> str:
    """Spell a suite's name for Dagster, which takes no other letters."""
    return "".join(each if each.isascii() else f"u{ord(each):x}" for each in suite)
