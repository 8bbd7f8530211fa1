"""A reply as the ledger holds it: written once, and read whenever its question is asked."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TypeVar

from writebench_dagster.calls.outcomes import Outcome, total_cost
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.types import Model, Reply, Request, Served, Usage
from writebench_dagster.records import Answer
from writebench_dagster.store.ledger import PaidReply
from writebench_dagster.store.rows import cap_sent

T = TypeVar("T")


def stored_reply(settings: Settings, model: Model, reply: Reply, fault: str | None) -> str:
    """Encode a reply, with no key in it."""
    stored = {
        **vars(reply.answer),
        "usage": reply.usage and asdict(reply.usage),
        "sent": json.loads(settings.scrub(json.dumps(reply.sent))),
        "max_tokens_asked": model.max_tokens,
        "tier": reply.tier,
        "dropped": reply.dropped,
        "overflowed": reply.overflowed,
        "served": asdict(reply.served),
        "fault": fault and settings.scrub(fault),
    }
    return settings.scrub(json.dumps(stored), is_prose=True)


def read_replies(
    paid: Sequence[PaidReply], request: Request, read: Callable[[Answer], T]
) -> tuple[Outcome[T], list[PaidReply]]:
    """Find the first reply that `read` accepts. Also list the tries: unusable replies, and lost ones.

    A reply that was cut off gives way to one that had more room.
    """
    outcome: Outcome[T] = Outcome("stopped", key=request.key)
    arrived, tries = [each for each in paid if not each.is_lost], []
    most_room = max(
        (_cap_sent(each) for each in arrived if not each.reply["fault"] and each.reply["text"]), default=0
    )
    for each in paid:
        reply = each.reply
        if each.is_lost:
            outcome = replace(outcome, error=reply["fault"])
            tries += [] if each.retired else [each]
            continue
        logprobs = tuple(tuple((token, chance) for token, chance in top) for top in reply["logprobs"])
        answer = Answer(reply["text"], reply["cut_off"], reply["refused"], logprobs)
        cap, cap_asked = _cap_sent(each), _cap_asked(each)
        if answer.cut_off and cap < most_room and answer.text:
            continue
        outcome = replace(
            outcome,
            text=answer.text,
            usage=Usage(**reply["usage"]) if reply["usage"] else None,
            sent=reply["sent"],
            dropped=tuple(reply["dropped"]),
            overflowed=reply["overflowed"],
            served=Served(**reply.get("served", {})),
            cut_at=cap if answer.cut_off else 0,
            cap_asked=cap_asked,
            at=each.at,
            scope=each.scope,
        )
        try:
            if reply["fault"]:
                raise Unreadable(reply["fault"])
            if answer.cut_off and not answer.text:
                raise Unreadable(f"its reasoning used up the cap of {cap} tokens; raise its max_tokens")
            value = read(answer)
            if answer.text or answer.refused or each is arrived[-1]:  # format 1 asked again after silence
                # Whatever came later was a try for more room.
                later = paid[paid.index(each) + 1 :]
                cap_asked = max([cap_asked, *(_cap_asked(other) for other in later if not other.is_lost)])
                outcome = replace(outcome, status="ok", value=value, error=None, cap_asked=cap_asked)
                tries = [other for other in later if not other.retired]
                break
        except Unreadable as fault:
            outcome = replace(outcome, error=str(fault))
            if not (answer.cut_off and cap_asked < request.model.max_tokens):
                outcome = replace(outcome, unreadable=outcome.unreadable + 1)
                tries += [] if each.retired else [each]
    cost = total_cost(each.cost_usd for each in arrived)
    return replace(outcome, calls=len(arrived), cost_usd=cost), tries


def _cap_asked(paid: PaidReply) -> int:
    return paid.reply.get("max_tokens_asked", paid.max_tokens)


def _cap_sent(paid: PaidReply) -> int:
    """Format 1 kept the cap that was sent only among the settings."""
    return cap_sent(paid.reply["sent"], paid.max_tokens)
