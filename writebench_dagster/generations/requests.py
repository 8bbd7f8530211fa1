"""A suite's requests, in the batch shape that vLLM's offline runner and OpenAI read."""

import re
from collections.abc import Iterator
from typing import Any

from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.errors import InputError
from writebench_dagster.models.generated import opening_of
from writebench_dagster.models.writers import IMPORT, ModelWriter, Writer
from writebench_dagster.providers.quirks import lacking
from writebench_dagster.providers.wire.chat import Chat
from writebench_dagster.records import Prompt, fingerprint
from writebench_dagster.workspace.setup import SuiteSetup

REQUEST_ID = re.compile(r"(?P<prompt>.+)/(?P<iteration>[1-9]\d{0,2})/[0-9a-f]{8}", re.S)


def request_id(writer: Writer, prompt: Prompt, iteration: int) -> str:
    """Name a request by its place and its words, so that no answer is taken for another request's."""
    return f"{prompt.id}/{iteration}/{fingerprint(opening_of(writer, prompt, iteration))[:8]}"


def plain_writer(setup: SuiteSetup, id_: str = "model") -> Writer:
    """Make a writer with none but the suite's own words and sampling."""
    return setup.roster.writer(ModelConfig(id=id_, provider=IMPORT))


def require_one_turn(setup: SuiteSetup, remedy: str) -> None:
    if any(len(setup.suite.script(prompt, 1).turns) > 1 for prompt in setup.prompts.values()):
        raise InputError(
            f"A draft of {setup.name} takes several turns, each built on the replies before it. {remedy}"
        )


def batch_requests(setup: SuiteSetup, model: str | None, max_tokens: int | None) -> Iterator[dict[str, Any]]:
    """Lay out a request for each draft. `model` is a row of the board, or else any id to ask for."""
    require_one_turn(
        setup,
        "No batch can hold that. Serve the checkpoint and use `run --model NAME --revision REV`, or import "
        "whole stories by prompt_id.",
    )
    is_known = any(model in (writer.name, writer.config.id) for writer in setup.roster.writers)
    writer = setup.roster.writer_named(model) if model and is_known else plain_writer(setup, model or "model")
    if not isinstance(writer, ModelWriter):
        raise InputError(f"{writer.name} is a {writer.config.provider}, and has no requests. Name a model.")
    wire, entry, cap = Chat(), writer.config, max_tokens or writer.max_tokens
    sampled = {"temperature", "min_p"} - lacking(writer)
    settings = {name: value for name, value in writer.settings.items() if name in sampled}
    settings |= next(iter(wire.effort(writer, entry.effort, cap)), {}) if entry.effort else {}
    settings |= {wire.cap_field(writer): cap, **entry.extra_body}
    named = {"model": entry.id} if model else {}  # without one, vLLM takes the model that it has loaded
    for iteration in setup.iterations:
        for prompt in setup.prompts.values():
            said = [{"role": role, "content": text} for role, text in opening_of(writer, prompt, iteration)]
            yield {
                "custom_id": request_id(writer, prompt, iteration),
                "method": "POST",
                "url": "/v1/chat/completions",
                "body": {**named, "messages": said, **settings},
            }
