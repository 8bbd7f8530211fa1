"""The ledgered call: answer from the ledger if it can, and otherwise pay once."""

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from writebench_dagster.engine.outcomes import Outcome, Purpose, Tally, total_cost
from writebench_dagster.engine.sender import Sender
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.prices import likely_cost
from writebench_dagster.providers.types import Model, Request, Usage
from writebench_dagster.records import Answer
from writebench_dagster.store.ledger import Budget, Entry

T = TypeVar("T")
TRIES = 3
WATCH_SECONDS = 0.5
GRACE_SECONDS = 30  # after an interrupt, for replies that are already being paid for


class Caller:
    """Makes the calls of one command or run. In a rehearsal it counts them and makes none."""

    def __init__(self, workspace: Workspace, budget: Budget, retry_failed: bool = False) -> None:
        self.workspace = workspace
        self.retry_failed = retry_failed
        self.tallies: dict[Purpose, Tally] = defaultdict(Tally)
        self.errors: Counter[tuple[str, str]] = Counter()  # by model name and message
        self.begun: Counter[tuple[str, str]] = Counter()  # units of work, by suite and stage
        self.ended: Counter[tuple[str, str]] = Counter()
        self.called: dict[tuple[str, str], Model] = {}  # who a rehearsal would call
        self.on_interrupt: Callable[[int], None] = lambda in_flight: None
        self.watch: Callable[[], None] = lambda: None  # called now and then; it may raise to interrupt
        self.sender = Sender(workspace, budget)
        self._retried: set[str] = set()
        self._rehearsed: set[str] = set()
        self._usual_tokens: dict[tuple[str, str, str], float | None] = {}
        self._admission: dict[str, asyncio.Semaphore] = {}

    @property
    def total(self) -> Tally:
        return Tally.of(list(self.tallies.values()))

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run one stage's calls. On Ctrl-C or Terminate none starts, and those in flight are waited for."""
        result: Future[T] = Future()
        loop = asyncio.new_event_loop()
        self._admission = {}
        task = loop.create_task(self.sender.during(work))

        def turn_loop() -> None:
            try:
                result.set_result(loop.run_until_complete(task))
            except BaseException as error:
                result.set_exception(error)
            finally:
                loop.close()

        # Interrupts land in the main thread, so the loop has its own and is never cut mid-write.
        threading.Thread(target=turn_loop, name="writebench-calls", daemon=True).start()
        try:
            while not wait([result], WATCH_SECONDS).done:
                self.watch()
        except BaseException:
            self.sender.stop("cancelled", "The run was interrupted.")
            with suppress(BaseException):  # a second interrupt ends the wait
                self.on_interrupt(self.sender.in_flight)
                result.exception(GRACE_SECONDS)
            with suppress(RuntimeError, TimeoutError):
                loop.call_soon_threadsafe(task.cancel)
                result.exception(5)
            raise
        return result.result()

    async def together(self, jobs: Iterable[Awaitable[T]]) -> list[T]:
        """Await all. If one raises, no new call starts, and the rest still store their replies."""

        async def guarded(job: Awaitable[T]) -> T:
            try:
                return await job
            except Exception as error:
                self.sender.stop("error", str(error))
                raise

        results = await asyncio.gather(*map(guarded, jobs), return_exceptions=True)
        if error := next((result for result in results if isinstance(result, BaseException)), None):
            raise error
        return results  # type: ignore[return-value]

    async def admit(self, model: Model, purpose: Purpose, job: Callable[[], Awaitable[T]]) -> T:
        """Start `job` when its provider's queue is short, so that waiting work holds no request in memory."""
        room = 4 * (model.endpoint.concurrency if model.endpoint else 1)
        self.begun[purpose.suite, purpose.stage] += 1
        async with self._admission.setdefault(model.config.provider, asyncio.Semaphore(room)):
            result = await job()
        self.ended[purpose.suite, purpose.stage] += 1
        return result

    async def ask(
        self,
        request: Request,
        purpose: Purpose,
        read: Callable[[Answer], T],
        usual_tokens: int = 1000,
        may_call: bool = True,
    ) -> Outcome[T]:
        """The first reply that `read` accepts; it raises `Unreadable` to have the question asked again.

        `usual_tokens` is a dry run's guess at the reply's length. A dry run gives `read` a stand-in text
        of that length, so that a conversation or a later stage can be priced too.
        """
        tally, name, has_paid = self.tallies[purpose], request.model.name, False
        while True:
            entries = self.workspace.ledger.history(request.key)
            outcome, tries = _read_entries(entries, request, read)
            if outcome.status == "ok":
                tally.reused += not has_paid
                return outcome
            if may_call and self.retry_failed and request.key not in self._retried:
                self._retried.add(request.key)
                if len(tries) >= TRIES and not self.workspace.rehearsal:
                    self.workspace.ledger.retire(tries)
                tries = tries if len(tries) < TRIES else []
            if len(tries) >= TRIES:
                outcome = replace(outcome, status="given_up")
            elif not may_call:
                return outcome
            elif self.workspace.rehearsal:
                return self._rehearse(request, purpose, read, usual_tokens)
            else:
                sent = await self.sender.send(request, purpose, len(entries), tally)
                if sent.status == "ok":
                    has_paid = has_paid or bool(sent.calls)
                    continue
                outcome = replace(outcome, status=sent.status, error=sent.error, overflowed=sent.overflowed)
            if outcome.status != "stopped":
                self.count_failure(purpose, name, outcome.error)
            return outcome

    def count_failure(self, purpose: Purpose, name: str, error: str | None) -> None:
        self.tallies[purpose].failed += 1
        self.errors[name, error or "no reason given"] += 1

    def would_pay(self, request: Request, purpose: Purpose, usual_tokens: int, calls: int = 1) -> int:
        """Add calls like this one to a rehearsal's estimate, and return the reply's likely length."""
        model = request.model
        who = (model.name, purpose.suite, purpose.stage)
        if who not in self._usual_tokens:
            self._usual_tokens[who] = self.workspace.ledger.usual_output_tokens(*who)
        reasons = model.config.effort not in (None, "none")
        cost = likely_cost(request, self._usual_tokens[who] or usual_tokens * (3 if reasons else 1))
        self.tallies[purpose].paid(None if cost is None else cost * calls, calls)
        self.called[model.config.provider, model.name] = model
        return min(usual_tokens, model.max_tokens)

    def _rehearse(
        self, request: Request, purpose: Purpose, read: Callable[[Answer], T], tokens: int
    ) -> Outcome[T]:
        if request.key not in self._rehearsed:
            self._rehearsed.add(request.key)
            tokens = self.would_pay(request, purpose, tokens)
        try:
            return Outcome("ok", read(Answer(f"{request.key} {stand_in(tokens)}")))
        except Unreadable:
            return Outcome("stopped")


def stand_in(tokens: int) -> str:
    """A text of about this many tokens, for pricing what has not been written."""
    return "The cat sat on a wall. " * (tokens * 4 // 23)


def _read_entries(
    entries: list[Entry], request: Request, read: Callable[[Answer], T]
) -> tuple[Outcome[T], list[Entry]]:
    """The outcome so far, and the unusable replies that count as tries."""
    outcome: Outcome[T] = Outcome("stopped")
    tries = []
    for entry in entries:
        reply = entry.reply
        logprobs = tuple(tuple((token, chance) for token, chance in top) for top in reply["logprobs"])
        answer = Answer(reply["text"], reply["cut_off"], reply["refused"], logprobs)
        if answer.cut_off and entry.max_tokens < request.model.max_tokens:
            continue
        outcome = replace(
            outcome,
            text=answer.text,
            usage=Usage(**reply["usage"]) if reply["usage"] else None,
            sent=reply["sent"],
            dropped=tuple(reply["dropped"]),
            overflowed=reply["overflowed"],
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
            if not entry.retired:
                tries.append(entry)
    return replace(outcome, calls=len(entries), cost_usd=total_cost(e.cost_usd for e in entries)), tries
