"""A reply as the ledger holds it: written once, and read whenever its question is asked."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TypeVar

from writebench_dagster.calls.outcomes import Outcome, total_cost
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.types import Reply, Request, Served, Usage
from writebench_dagster.records import Answer
from writebench_dagster.store.ledger import PaidReply

T = TypeVar("T")
SHORTEST_REAL_KEY = 16  # local servers take placeholders such as "secret", which a story may well hold


def stored_reply(settings: Settings, reply: Reply, fault: str | None) -> str:
    """Encode a reply, with no key in it."""
    asked = {name: value for name, value in reply.body.items() if name != "messages"}
    stored = {
        **vars(reply.answer),
        "usage": reply.usage and asdict(reply.usage),
        "sent": json.loads(settings.scrub(json.dumps(asked))),
        "dropped": reply.dropped,
        "overflowed": reply.overflowed,
        "served": asdict(reply.served),
        "fault": fault and settings.scrub(fault),
    }
    return settings.scrub(json.dumps(stored), SHORTEST_REAL_KEY)


def read_replies(
    paid: Sequence[PaidReply], request: Request, read: Callable[[Answer], T]
) -> tuple[Outcome[T], list[PaidReply]]:
    """Find the first reply that `read` accepts. Also list the unusable ones, which count as tries."""
    outcome: Outcome[T] = Outcome("stopped", key=request.key)
    tries = []
    for each in paid:
        reply = each.reply
        logprobs = tuple(tuple((token, chance) for token, chance in top) for top in reply["logprobs"])
        answer = Answer(reply["text"], reply["cut_off"], reply["refused"], logprobs)
        if answer.cut_off and each.max_tokens < request.model.max_tokens:
            continue
        outcome = replace(
            outcome,
            text=answer.text,
            usage=Usage(**reply["usage"]) if reply["usage"] else None,
            sent=reply["sent"],
            dropped=tuple(reply["dropped"]),
            overflowed=reply["overflowed"],
            served=Served(**reply.get("served", {})),
        )
        try:
            if reply["fault"]:
                raise Unreadable(reply["fault"])
            if answer.cut_off and not answer.text:
                cap = request.model.max_tokens
                raise Unreadable(f"its reasoning used up the cap of {cap} tokens; raise its max_tokens")
            outcome = replace(outcome, status="ok", value=read(answer), error=None)
            break
        except Unreadable as fault:
            outcome = replace(outcome, error=str(fault), unreadable=outcome.unreadable + 1)
            if not each.retired:
                tries.append(each)
    return replace(outcome, calls=len(paid), cost_usd=total_cost(each.cost_usd for each in paid)), tries
