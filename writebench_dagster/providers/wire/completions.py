"""Text completions, for base models that have no chat template."""

from typing import Any

from writebench_dagster.providers.types import Model, Request
from writebench_dagster.providers.values import Json, table, tables
from writebench_dagster.providers.wire.chat import Chat


class Completions(Chat):
    def path(self, base_url: str) -> str:
        return "/completions"

    def cap_field(self, model: Model) -> str:
        return "max_tokens"

    def effort(self, model: Model, effort: str, cap: int) -> list[Json]:
        return []

    def logprobs(self, top: int) -> Json:
        return {"logprobs": top}

    def conversation(self, request: Request, may_cache: bool) -> Json:
        """Make the conversation one document, which the model goes on with."""
        return {"prompt": "".join(f"{message.content}\n\n" for message in request.conversation)}

    def message_in(self, choice: Json) -> Json:
        return table(choice.get("message")) or {"content": choice.get("text")}

    def likeliest(self, logprobs: Json) -> list[list[tuple[Any, Any]]]:
        # llama.cpp answers in the chat's shape.
        return [list(top.items()) for top in tables(logprobs.get("top_logprobs"))] or super().likeliest(
            logprobs
        )
