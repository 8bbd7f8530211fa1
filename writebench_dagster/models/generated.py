"""A model some or all of whose drafts were generated elsewhere, and imported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.checkpoints import Checkpoint
from writebench_dagster.models.writers import IMPORT, ModelWriter, Writer, Written
from writebench_dagster.providers.types import Request
from writebench_dagster.records import Piece, Prompt, fingerprint
from writebench_dagster.store.checkpoints import Generation
from writebench_dagster.suites.base import Suite


def place_of(suite: Suite[Any], prompt: Prompt, iteration: int) -> str:
    """Give the key of a generation. It changes with what writers are told, so no old text answers that."""
    script = suite.script(prompt, iteration)
    return fingerprint(prompt.id, iteration, [m.content for m in (*script.opening, *script.turns)])


def opening_of(writer: Writer, prompt: Prompt, iteration: int) -> list[list[str]]:
    """List the roles and texts of a writer's first request, its own system text and template included."""
    script = writer.script(prompt, iteration)
    said = (*script.opening, script.turns[0])
    return [[message.role, message.content] for message in Request(writer, said).conversation]


def piece_from(suite: Suite[Any], prompt: Prompt, iteration: int, text: str) -> Piece:
    """Take a text for the reply, or for the whole story where a draft takes several turns."""
    if len(suite.script(prompt, iteration).turns) > 1:
        return suite.from_text(prompt, iteration, text)
    return suite.assemble(prompt, iteration, [text])


@dataclass(frozen=True, eq=False)
class GeneratedWriter(ModelWriter):
    """What the import lacks is written as any model's would be, or is absent if it is frozen."""

    checkpoint: Checkpoint

    @property
    def why_absent(self) -> str:
        return "none of its imported generations answers the prompts as they are now"

    @property
    def version(self) -> object:
        return self.checkpoint.generations

    @cached_property
    def generations(self) -> dict[str, Generation]:
        return self.imports.checkpoints.generations(self.checkpoint)

    def generation(self, prompt: Prompt, iteration: int) -> Generation | None:
        return self.generations.get(place_of(self.suite, prompt, iteration))

    def source(self, prompt_id: str, iteration: int) -> str | None:
        found = self.generation(self._prompts[prompt_id], iteration)
        return fingerprint(found.text, found.status) if found else super().source(prompt_id, iteration)

    async def _write(self, caller: Caller, prompt: Prompt, purpose: Purpose, may_call: bool) -> Written:
        iteration = purpose.iteration
        if not (found := self.generation(prompt, iteration)):
            return await super()._write(caller, prompt, purpose, may_call)
        if found.status == "refused":
            return Written(found.status, origin=IMPORT)
        return Written(found.status, piece_from(self.suite, prompt, iteration, found.text), origin=IMPORT)
