"""What a provider's prompt cache could keep of a request."""

import re
from dataclasses import replace
from typing import NamedTuple

from writebench_dagster.providers.quirks import api_of, quirks_of
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.providers.wire.base import CACHEABLE_CHARACTERS


class Start(NamedTuple):
    """The start of a request, up to a place where its messages say that others share it."""

    identity: int  # within this process
    characters: int
    is_turn: bool  # the whole of a conversation so far, which its own next turn is sure to read


def charges_for_writes(model: Model) -> bool:
    """Say whether the model caches only what is marked, and bills more for that."""
    return api_of(model) == "messages" or bool(re.match(quirks_of(model).caches_on_request, model.config.id))


def starts_of(request: Request) -> list[Start]:
    """List the starts that are long enough to be cached, shortest first."""
    model, starts, length = request.model, [], 0
    if not (quirks_of(model).priced_as or charges_for_writes(model)):
        return []
    identity = hash((model.config.provider, model.key))
    for message in request.conversation:
        if message.shared and length + message.shared >= CACHEABLE_CHARACTERS:
            own = hash((identity, message.content[: message.shared]))
            starts.append(Start(own, length + message.shared, message.shared == len(message.content)))
        identity, length = hash((identity, message.content)), length + len(message.content)
    return starts


def common_start(request: Request) -> int | None:
    """Identify the start that it may share with other calls of its stage, such as a rubric."""
    return next((start.identity for start in starts_of(request) if not start.is_turn), None)


def unshared(request: Request) -> Request:
    """Give the same call with no mark, since no other call would read what it wrote."""
    return replace(request, messages=tuple(replace(message, shared=0) for message in request.messages))
