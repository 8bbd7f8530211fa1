"""Erase a model from the database. Each call keeps its time, its tokens and its cost."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from writebench_dagster.erasing.target import Target
from writebench_dagster.erasing.traces import Traces, text_of
from writebench_dagster.store.checkpoints import GENERATIONS, read_checkpoints
from writebench_dagster.store.faults import UNANSWERED, UNUSABLE
from writebench_dagster.store.ledger import FORGOTTEN
from writebench_dagster.store.ledger_tables import batched, calls, documents
from writebench_dagster.store.stores import Store

_NO_TEXTS = {"key": FORGOTTEN, "reply": None, "request": None, "response": None, "url": None}
_NAMELESS = {"name": f"({FORGOTTEN})", "provider": ""}
# Collections whose records may hold a model's name, and that nothing paid for depends on.
_DISPENSABLE = ("digests/", "audit/", "report/", "calibrations", "waiting ", UNANSWERED, UNUSABLE)


@dataclass
class LedgerErasure:
    own_calls: list[int] = field(default_factory=list)  # by id
    calls_about_it: list[int] = field(default_factory=list)
    charged_usd: float = 0.0
    documents: dict[tuple[str, str], Any] = field(default_factory=dict)  # new values; None deletes


def pairs_with(store: Store, target: Target) -> dict[str, dict[str, list[int]]]:
    """Find by suite and owner the numbers of the pairs that other models have with it."""
    found: dict[str, dict[str, list[int]]] = defaultdict(dict)
    with store.database.reading() as connection:
        for shelf, owner, value in connection.execute(
            documents.select().where(documents.c.shelf.like("pairs/%"))
        ):
            numbers = [n for n, pair in enumerate(json.loads(value)["pairs"]) if target.has_key_in(str(pair))]
            if numbers and owner not in target.keys:
                found[shelf.removeprefix("pairs/")][owner] = numbers
    return dict(found)


def plan_erasure(store: Store, target: Target, traces: Traces) -> LedgerErasure:
    erasure, claims = LedgerErasure(), set()
    checkpoints = read_checkpoints(store.files)
    generations = {c.generations for c in checkpoints if c.key in target.keys}
    generations -= {c.generations for c in checkpoints if c.key not in target.keys}
    columns = (calls.c[name] for name in ("id", "claim", "name", "stage", "charged_usd", "request", "reply"))
    with store.database.reading() as connection:
        for call in connection.execute(sa.select(*columns).execution_options(yield_per=200)):
            if call.name in target.names or (call.stage == "drafts" and traces.are_in(call.reply)):
                erasure.own_calls.append(call.id)
            elif traces.are_in(call.request, text_of(call.reply)):
                erasure.calls_about_it.append(call.id)
            else:
                continue
            erasure.charged_usd += call.charged_usd
            claims.add(call.claim)
        for shelf, key, text in connection.execute(documents.select().execution_options(yield_per=200)):
            is_listed = (shelf == UNUSABLE and key in claims) or (shelf == GENERATIONS and key in generations)
            if is_listed or _is_its_record(target, traces, shelf, key, text):
                erasure.documents[shelf, key] = None
            elif target.has_key_in(text):
                erasure.documents[shelf, key] = _without(target, shelf, json.loads(text))
    return erasure


def erase_from_ledger(store: Store, target: Target, erasure: LedgerErasure) -> None:
    """Do it all in one transaction."""
    with store.database.writing() as connection:
        for ids, values in ((erasure.own_calls, _NO_TEXTS | _NAMELESS), (erasure.calls_about_it, _NO_TEXTS)):
            for id_ in ids:
                connection.execute(calls.update().filter_by(id=id_).values(values))
        for (shelf, key), value in erasure.documents.items():
            connection.execute(documents.delete().filter_by(shelf=shelf, key=key))
            if value is not None:
                connection.execute(
                    documents.insert(), {"shelf": shelf, "key": key, "value": json.dumps(value)}
                )
        for key, details in connection.execute(sa.select(batched.c.key, batched.c.details)).all():
            if target.is_mentioned(details):  # why a call of a batch that has ended brought no reply
                connection.execute(batched.delete().filter_by(key=key))


def _is_its_record(target: Target, traces: Traces, shelf: str, key: str, text: str) -> bool:
    if target.has_key_in(key):
        return True
    if shelf.startswith(_DISPENSABLE):
        return target.is_mentioned(text)
    if shelf.startswith("imported runs/"):
        return json.loads(text)[0]["name"] in target.names
    if shelf.startswith("sources/"):
        return traces.are_in(text, json.loads(text).get("reply"))
    return shelf == GENERATIONS and traces.are_in(text)


def _without(target: Target, shelf: str, value: Any) -> Any:
    """Take the model out of a record that others share."""
    if not shelf.startswith("pairs/"):
        return (
            [each for each in value if not target.has_key_in(str(each))] if isinstance(value, list) else None
        )
    # A pair is known by its place in the list, so one with the model stays, with nobody on either side.
    nobody = ["", 0, ""]
    pairs = [
        ["", nobody, nobody, *pair[3:]] if target.has_key_in(str(pair)) else pair for pair in value["pairs"]
    ]
    deals = {panel: deal for panel, deal in value["deals"].items() if not target.has_key_in(str(deal))}
    has_any_left = any(prompt_id for prompt_id, *_ in pairs)  # with none, it could never be ranked again
    return value | {"pairs": pairs, "deals": deals, "closed": value["closed"] if has_any_left else {}}
