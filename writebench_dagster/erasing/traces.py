"""Recognize a model's texts wherever they were copied, as in a request to a judge.

The ledger does not say whose drafts a judge was shown, so it is searched for short passages of them. One
that another writer wrote too, or that was sent for another's sake, proves nothing and is not used.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import re2
import sqlalchemy as sa

from writebench_dagster.erasing.target import Target
from writebench_dagster.errors import InputError
from writebench_dagster.store.ledger_tables import calls
from writebench_dagster.store.rows import STAGE_ROWS, DraftRow, MatchupRow, StageRow
from writebench_dagster.store.stores import Store

PASSAGE = 40  # characters
_STARTS = (0, 200, 600, 1500, 3000)  # a judge may be shown only the start of a draft


class Passages:
    """Finds any of many passages in JSON, in one pass."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._passages = list(passages)
        options = re2.Options()
        options.literal, options.max_mem = True, 2**30
        self._set = re2.Set.SearchSet(options)
        for passage in self._passages:
            self._set.Add(json.dumps(passage)[1:-1].encode())
        self._set.Compile()

    def found_in(self, stored: str | None) -> set[str]:
        numbers = self._set.Match(stored.encode(errors="replace")) if stored and self._passages else None
        return {self._passages[number] for number in numbers or ()}


@dataclass
class Stored:
    """What the tables hold of the model, or of all the others."""

    texts: set[str] = field(default_factory=set)
    replies: set[str] = field(default_factory=set)  # judges', about those texts
    rows: int = 0


class Traces:
    def __init__(self, store: Store, target: Target) -> None:
        own, others = _in_tables(store, target)
        self.rows, self._replies, self._others_replies = own.rows, own.replies, others.replies
        own.texts |= _written(store, target)
        if not target.keys and any(len(text) > 5 * PASSAGE for text in own.texts & others.texts):
            raise InputError(
                f"{target.asked} is an earlier name of another model. Name that one as it is now."
            )
        wanted = {passage for text in own.texts for passage in _passages(text)}
        search = Passages(wanted)
        sent = _sent_for_others(store, target, own.texts, others.replies - own.replies)
        for text in chain(map(json.dumps, others.texts), sent):
            wanted -= search.found_in(text)
        self._search = Passages(wanted)

    def are_in(self, stored: str | None, reply: str | None = None) -> bool:
        """Say whether JSON holds the model's text, or `reply` is what a judge said of one."""
        found, is_about_it = self._search.found_in(stored), bool(reply) and reply in self._replies
        if is_about_it and (found or reply not in self._others_replies):
            return True
        return any(len(passage) == PASSAGE for passage in found)  # a shorter one may be there by chance


def is_its_row(target: Target, suite: str, row: StageRow) -> bool:
    """Say whether a row is the model's own, a verdict on one of its drafts, or its answer as a judge."""
    if isinstance(row, MatchupRow):
        is_shown = not {row.first_model, row.second_model}.isdisjoint([*target.names, *target.keys])
        if is_shown or row.pair in target.pairs.get(suite, {}).get(row.model_key, ()):
            return True
    return row.model_key in target.keys or getattr(row, "judge_key", None) in target.keys


def text_of(reply: str | None) -> str:
    """Take the model's words from a reply as the ledger holds it."""
    return json.loads(reply or "{}").get("text") or ""


def _passages(text: str) -> set[str]:
    text = text.strip()
    last = max(len(text) - PASSAGE, 0)
    return {text[start : start + PASSAGE] for start in (*_STARTS, last // 2, last) if start <= last} - {""}


def _in_tables(store: Store, target: Target) -> tuple[Stored, Stored]:
    own, others = Stored(), Stored()
    for path, (suite, file) in store.tables.stage_files().items():
        for row in store.tables.read(path, STAGE_ROWS[file.stage]):
            whose = own if is_its_row(target, suite, row) else others
            whose.rows += 1
            if isinstance(row, DraftRow):
                whose.texts.update(filter(None, [row.text, *row.parts]))
                others.texts.add(row.prompt)
            else:
                whose.replies.add(getattr(row, "reply", ""))
    return own, others


def _written(store: Store, target: Target) -> set[str]:
    """List its drafts in the ledger, which has some that no table does. A judge's wording is anyone's."""
    own = calls.c.name.in_(target.names)
    judges = sa.select(calls.c.name).where(own, calls.c.stage.in_(["judgments", "matchups"]))
    drafted = sa.select(calls.c.reply).where(
        own, calls.c.stage.in_(["drafts", "write"]), calls.c.name.not_in(judges)
    )
    with store.database.reading() as connection:
        return set(map(text_of, connection.scalars(drafted)))


def _sent_for_others(store: Store, target: Target, own_texts: set[str], verdicts: set[str]) -> Iterator[str]:
    """List the requests to other writers, and those that got a judge's reply about other drafts alone."""
    found = sa.select(calls.c.stage, calls.c.request, calls.c.reply).where(calls.c.name.not_in(target.names))
    with store.database.reading() as connection:
        for stage, request, reply in connection.execute(found.execution_options(yield_per=200)):
            said = text_of(reply)
            if stage == DraftRow.table:
                # A draft that is the model's own was made under a name that it no longer has.
                is_for_another = said not in own_texts
            else:
                is_for_another = len(said) > PASSAGE and said in verdicts
            if is_for_another:
                yield request
