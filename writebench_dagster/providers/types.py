"""What goes to a provider and what comes back."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

from writebench_dagster.config.schema import ModelConfig, ProviderConfig, Tier
from writebench_dagster.records import Answer, Message, Sampling, fingerprint

KEY_VERSION = 1
NO_MORE_ROOM = "no_more_room"  # the cause when a reply that was cut off would be cut off as short again


@dataclass(frozen=True, eq=False)
class Model:
    """A config entry, with its endpoint and the sampling that its suite asks for."""

    config: ModelConfig
    endpoint: ProviderConfig | None
    defaults: Sampling

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def max_tokens(self) -> int:
        return self.config.max_tokens or self.defaults.max_tokens

    @property
    def concurrency(self) -> int:
        return self.endpoint.concurrency if self.endpoint else 1

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What is asked for. The output cap is left out, so that raising it repeats only cut-off calls."""
        own, defaults = self.config, self.defaults
        temperature = defaults.temperature if own.temperature is None else own.temperature
        min_p = defaults.min_p if own.min_p is None else own.min_p
        asked = {
            "temperature": None if temperature is None else float(temperature),
            "min_p": None if min_p is None else float(min_p),
            "effort": own.effort,
            "system": own.system,
            "extra_body": own.extra_body or None,
            "typed": own.typed or None,
        }
        return {name: value for name, value in asked.items() if value is not None}

    @cached_property
    def key(self) -> str:
        """Who this is, whatever it is called and wherever it is served. Safe as a folder's name."""
        slug = re.sub(r"[^a-z0-9]+", "-", self.config.id.lower())[-40:].strip("-") or "model"
        own = self.config  # a template is no setting: a call's key holds the words that it gave
        return (
            f"{slug}-{fingerprint(own.id, own.revision, self.settings, *filter(None, [own.template]))[:12]}"
        )

    @property
    def host(self) -> str:
        return (urlsplit(self.endpoint.base_url).hostname or "") if self.endpoint else ""

    @property
    def is_on_this_machine(self) -> bool:
        try:
            return self.host in ("", "localhost") or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False


@dataclass(frozen=True)
class Request:
    model: Model
    messages: tuple[Message, ...]
    sample: str = ""  # tells apart repeats of one request: an iteration, a candidate or a redo
    logprobs: bool = False
    cut_at: int = 0  # the cap that cut off an earlier reply; with no more room, it is not paid for again
    tier: Tier = "standard"
    insists_on_tier: bool = True  # false where flex only stands in for a batch

    @cached_property
    def key(self) -> str:
        model = self.model
        said = [(message.role, message.content) for message in self.messages]
        who = (model.config.id, model.config.revision, model.settings)
        return fingerprint(KEY_VERSION, *who, said, self.sample, self.logprobs)

    @property
    def conversation(self) -> tuple[Message, ...]:
        """The messages, led by the entry's own system text."""
        own, first = self.model.config.system, self.messages[0]
        if not own:
            return self.messages
        if first.role != "system":
            return (Message("system", own), *self.messages)
        shared = first.shared and first.shared + len(own) + 2
        return (Message("system", f"{own}\n\n{first.content}", shared), *self.messages[1:])


@dataclass(frozen=True)
class Usage:
    input_tokens: int  # cached ones included
    output_tokens: int  # reasoning included
    cached_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class Served:
    """Who a reply says it came from. A field is empty where it does not say."""

    model: str = ""
    host: str = ""
    system_fingerprint: str = ""


@dataclass(frozen=True)
class Reply:
    answer: Answer
    usage: Usage | None = None
    cost_usd: float | None = None  # the provider's own figure
    body: Mapping[str, Any] = field(default_factory=dict)  # the request as sent
    sent: Mapping[str, Any] = field(default_factory=dict)  # the settings in it
    dropped: tuple[str, ...] = ()  # settings that were asked for and not sent
    overflowed: bool = False  # cut off by the context window, not by the cap
    response: str = ""
    served: Served = Served()
    tier: Tier = "standard"  # that it was billed at


FailureKind = Literal[
    "busy",  # a rate limit
    "overloaded",  # this model has no capacity just now
    "passing",  # worth another try, and not billed
    "lost",  # sent, and perhaps billed, but no reply came
    "rejected",  # this request will never be taken
    "overflow",  # this request is longer than the model's context
    "model",  # no request to this model can work
    "account",  # no request to this provider can work
]


class Failure(Exception):
    def __init__(
        self,
        kind: FailureKind,
        message: str,
        retry_after: float | None = None,
        billed: Reply | None = None,
        cause: str = "",
        words: str = "",
        status: int = 0,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.billed = billed
        self.cause = cause  # a short tag for alerts
        self.words = words  # the provider's own
        self.status = status  # of the response, if one came


class Provider(Protocol):
    async def send(self, request: Request) -> Reply:
        """Make one billable attempt, or raise `Failure`."""

    async def close(self) -> None: ...
