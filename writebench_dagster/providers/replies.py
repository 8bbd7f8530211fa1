"""Turn what an HTTP 200 holds, in any wire format, into a reply or a failure."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from writebench_dagster.config.schema import Tier
from writebench_dagster.providers.failures import MODERATION, ending_of, read_error, status_within
from writebench_dagster.providers.types import Failure, Reply, Served, Usage
from writebench_dagster.providers.values import storable
from writebench_dagster.records import Answer
from writebench_dagster.text.reasoning import reads_like_a_plan, without_reasoning


@dataclass(frozen=True)
class Completion:
    """The parts of a reply that every wire format has, as they came."""

    text: str = ""
    finish_reasons: tuple[str, ...] = ()
    refusal: str = ""
    error: object = None
    usage: Usage | None = None
    cost_usd: float | None = None
    served: Served = field(default_factory=Served)
    logprobs: tuple[tuple[tuple[str, float], ...], ...] = ()
    has_reasoning: bool = False  # in a field of its own
    is_all_reasoning: bool = False  # by the count of its tokens
    tier: Tier | None = None  # where it says


class ReplyReader:
    """Reads one model's replies, and learns from them whether its chat template opens a thought."""

    def __init__(self) -> None:
        self._unopened_lead = 0  # replies whose thought had no opening tag, less whole ones with no thought

    def read(self, completion: Completion, response: str, headers: Mapping[str, str]) -> Reply:
        usage, ending = completion.usage, ending_of(*completion.finish_reasons)
        stripped = without_reasoning(storable(completion.text), not completion.has_reasoning)
        is_untouched = stripped.text == completion.text.strip()
        self._unopened_lead += stripped.lacked_opening - (is_untouched and ending == "whole")
        text, cut_off = stripped.text, stripped.is_unfinished or ending in ("cut_off", "overflowed")
        may_be_a_thought = cut_off and not completion.has_reasoning and is_untouched
        if may_be_a_thought and (
            self._unopened_lead > 0 or completion.is_all_reasoning or reads_like_a_plan(text)
        ):
            text = ""
        failure = None
        if completion.error or ending == "broken":
            error = completion.error or f"the generation ended with {completion.finish_reasons[0]!r}"
            failure = read_error(status_within(error), json.dumps({"error": error}), headers, 200)
        elif not (text or completion.finish_reasons or stripped.is_unfinished or completion.refusal):
            failure = Failure("passing", "HTTP 200 with no content")
        is_moderated = failure is not None and failure.cause == MODERATION
        refused = ending == "refused" or bool(completion.refusal) or is_moderated
        answer = Answer(storable(completion.refusal) or text, cut_off, refused, completion.logprobs)
        is_billed = bool(completion.cost_usd or (usage and usage.input_tokens + usage.output_tokens))
        cost = 0.0 if is_moderated and not (is_billed or text) else completion.cost_usd
        reply = Reply(
            answer,
            usage,
            cost,
            overflowed=ending == "overflowed",
            response=storable(response),
            served=completion.served,
            tier=completion.tier or "standard",
        )
        if failure and not is_moderated:
            if is_billed:
                failure.billed = reply
            elif completion.text or completion.has_reasoning:
                failure.kind = "lost"  # it had begun to write, and did not say what that cost
            raise failure
        if not (text or cut_off or refused or is_billed):
            raise Failure("passing", "HTTP 200 with no content")
        return reply
