"""What the wire formats share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.replies import Completion
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.providers.values import Json

CACHEABLE_CHARACTERS = 4096  # about 1,024 tokens, the shortest prefix that providers cache


class WireFormat(ABC):
    sdk: ClassVar[str] = "openai"
    lacks: ClassVar[tuple[str, ...]] = ()
    stream_fields: ClassVar[Json] = {"stream": True, "stream_options": {"include_usage": True}}

    @abstractmethod
    def path(self, base_url: str) -> str: ...

    def cap_field(self, model: Model) -> str:
        return "max_tokens"

    def effort(self, model: Model, effort: str, cap: int) -> list[Json]:
        """List the ways of asking for this effort, the likeliest first."""
        return quirks_of(model).effort(model.config.id, effort, cap)

    @abstractmethod
    def logprobs(self, top: int) -> Json:
        """Ask for this many of the likeliest tokens at each place."""

    @abstractmethod
    def conversation(self, request: Request, may_cache: bool) -> Json:
        """Lay out the fields that hold what the model is told."""

    @abstractmethod
    def assemble(self, events: Iterable[Json]) -> Json:
        """Put a stream together into the body that a plain reply would have had."""

    @abstractmethod
    def read(self, body: Json) -> Completion: ...


def marked_messages(request: Request, mark: tuple[str, dict[str, str]] | None) -> list[Json]:
    """List the messages, with the cache's mark after the last two starts that other calls share."""
    messages: list[Json] = []
    length, shared = 0, []
    for message in request.conversation:
        messages.append({"role": message.role, "content": message.content})
        if message.shared and length + message.shared >= CACHEABLE_CHARACTERS:
            shared.append((messages[-1], message))
        length += len(message.content)
    for entry, message in shared[-2:] if mark else ():
        assert mark
        start, rest = message.content[: message.shared], message.content[message.shared :]
        parts: Any = [{"type": "text", "text": start, mark[0]: mark[1]}]
        entry["content"] = parts + ([{"type": "text", "text": rest}] if rest.strip() else [])
    return messages
