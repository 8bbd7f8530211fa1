"""Get one reply into the ledger: the claim, the budget, and the one retry policy."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, TypeVar

from writebench_dagster.engine.outcomes import Outcome, Purpose, Tally
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import StorageError
from writebench_dagster.providers.gate import Gate
from writebench_dagster.providers.prices import is_assumed_free, price_of, worst_case
from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.types import Failure, Model, Provider, Reply, Request
from writebench_dagster.store.ledger import Budget, Claim, Ruling

T = TypeVar("T")
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 600.0
POLL_SECONDS = 0.05
DEAD_AFTER = 4  # calls that used up their retries while no other call to the model got through
LONG_SHARED_START = 16_000  # characters: worth one call's wait to have it cached for the rest
SHORTEST_REAL_KEY = 16  # local servers take placeholders such as "secret", which a story may well hold
EVERYONE = ("", "")


@dataclass(frozen=True)
class Halt:
    """Why some calls are no longer being made."""

    cause: str  # wrong_key, no_credit, budget, unknown_model, unknown_price, provider_down, ...
    message: str


def key_fault(workspace: Workspace, model: Model) -> str | None:
    variable = model.endpoint.api_key_env if model.endpoint else None
    key = workspace.settings.variables.get(variable or "", "").strip()
    if variable and not key:
        return f"{model.name} needs the key {variable}. Export it, or add {variable}=... to .env."
    if not (key.isascii() and key.isprintable()):
        return f"{variable} holds characters that no key has. Copy the key again."
    return None


def unknown_price(model: Model) -> str:
    return (
        f"The price of {model.name} is unknown, so a budget cannot be kept. Add "
        "price = { input = ..., output = ... } to its entry, in dollars per million tokens."
    )


class Sender:
    def __init__(self, workspace: Workspace, budget: Budget) -> None:
        self.workspace = workspace
        self.budget = budget
        self.halts: dict[tuple[str, str], Halt] = {}  # by provider and model key; "" is all of them
        self._providers: dict[str, Provider] = {}
        self._gates: dict[str, Gate] = {}
        self._scouts: dict[tuple[str, str], asyncio.Event] = {}
        self._successes: Counter[str] = Counter()
        self._exhausted: Counter[str] = Counter()
        self._lifted: dict[tuple[str, str], Halt] = {}

    @cached_property
    def _dearest(self) -> dict[str, float]:
        """By model key, the most that a reply has cost beyond its worst case; 0 if none has."""
        return {key: json.loads(usd) for key, usd in self.workspace.documents.texts("dearest").items()}

    @property
    def in_flight(self) -> int:
        return sum(gate.in_flight for gate in list(self._gates.values()))

    @property
    def causes(self) -> list[Halt]:
        return list(dict.fromkeys([*self._lifted.values(), *self.halts.values()]))

    def stop(self, cause: str, message: str) -> None:
        self.halts.setdefault(EVERYONE, Halt(cause, message))

    def is_halted(self, model: Model) -> bool:
        provider = model.config.provider
        return any(who in self.halts for who in (EVERYONE, (provider, ""), (provider, model.key)))

    async def during(self, work: Awaitable[T]) -> T:
        """Await one stage. What is tied to its event loop ends with it."""
        for who in [who for who, halt in self.halts.items() if halt.cause == "failed_calls"]:
            self._lifted[who] = self.halts.pop(who)  # the next stage asks other questions
        self._exhausted.clear()
        for gate in self._gates.values():
            gate.rebind()
        try:
            return await work
        finally:
            self._scouts.clear()
            for provider in self._providers.values():
                await provider.close()

    async def send(
        self, request: Request, purpose: Purpose, answers_seen: int, tally: Tally
    ) -> Outcome[None]:
        """Ends "ok" once the ledger has a new reply, whoever paid for it; `calls` says if we did."""
        model, tries = request.model, 0.0
        retries, delay = (
            (model.endpoint.max_retries, model.endpoint.retry_delay) if model.endpoint else (0, 0)
        )
        successes = None
        while True:
            try:
                return await self._scouted(request, purpose, answers_seen, tally)
            except Failure as raised:
                failure = raised
            error = self.workspace.settings.scrub(str(failure))
            if successes is None:
                successes = self._successes[model.key]
            if failure.kind in ("account", "model") or (failure.retry_after or 0) > LONGEST_RETRY_AFTER:
                self._halt_for(model, failure, error)
                return Outcome("failed", error=error)
            # A refusal is often our own probing of the provider's limit, so it counts for less.
            tries += 0.5 if failure.kind == "busy" else 1
            if failure.kind in ("rejected", "overflow"):
                return Outcome("rejected", error=error, overflowed=failure.kind == "overflow")
            if tries > retries:
                is_silent = successes == self._successes[model.key]
                self._exhausted[model.key] = self._exhausted[model.key] + 1 if is_silent else 0
                if self._exhausted[model.key] >= DEAD_AFTER:
                    self._halt(model, "failed_calls", f"{model.name} keeps failing: {error}.")
                return Outcome("failed", error=error)
            backoff = min(delay * 2 ** max(tries - 1, 0), LONGEST_BACKOFF) * random.uniform(0.75, 1.25)
            wake = time.monotonic() + max(backoff, failure.retry_after or 0)
            while time.monotonic() < wake and not self.is_halted(model):
                await asyncio.sleep(min(0.25, wake - time.monotonic()))
            if self.is_halted(model):
                return Outcome("failed", error=error)

    async def _scouted(self, request: Request, purpose: Purpose, seen: int, tally: Tally) -> Outcome[None]:
        """Let a model's first call go alone when the others gain by its reply."""
        model = request.model
        if quirks_of(model).priced_as and sum(m.shared for m in request.messages[:2]) >= LONG_SHARED_START:
            patience = 120.0  # it fills the provider's cache
        elif (
            self.budget.is_set
            and model.endpoint
            and is_assumed_free(model)
            and model.key not in self._dearest
        ):
            patience = 10.0  # it shows whether this is a proxy that reports costs
        else:
            return await self._attempt(request, purpose, seen, tally)
        if scout := self._scouts.get((model.key, purpose.stage)):
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await scout.wait()
            scout.set()
            return await self._attempt(request, purpose, seen, tally)
        scout = self._scouts[model.key, purpose.stage] = asyncio.Event()
        try:
            return await self._attempt(request, purpose, seen, tally)
        finally:
            scout.set()

    async def _attempt(self, request: Request, purpose: Purpose, seen: int, tally: Tally) -> Outcome[None]:
        model, ledger = request.model, self.workspace.ledger
        worst = worst_case(request)
        if worst is None and self.budget.is_set:
            self._halt(model, "unknown_price", unknown_price(model))
        if fault := key_fault(self.workspace, model):
            self.halts.setdefault((model.config.provider, ""), Halt("wrong_key", fault))
        if self.is_halted(model):
            return Outcome("stopped")
        provider = self._provider(model)
        gate = self._gates.setdefault(
            model.config.provider, Gate(model.endpoint.concurrency if model.endpoint else 1)
        )
        claim = await self._claim(request, purpose, seen, gate, worst or 0.0)
        if claim is None:
            if self.is_halted(model):
                return Outcome("stopped")
            await asyncio.sleep(4 * POLL_SECONDS)
            return Outcome("ok")
        started, row = time.monotonic(), None
        try:
            reply = await provider.send(request)
            row = self._row(request, reply, claim, started)
            self._successes[model.key] += 1
            gate.accepted(row["latency"])
            return Outcome("ok", calls=1)
        except Failure as failure:
            if failure.kind == "busy":
                gate.refused()
                gate.close_for(min(failure.retry_after or 0, LONGEST_RETRY_AFTER))
            elif failure.kind in ("account", "model"):
                self._halt_for(model, failure, self.workspace.settings.scrub(str(failure)))
            if failure.billed:  # an unusable reply like any other, so that three are the most paid for
                row = self._row(request, failure.billed, claim, started, fault=str(failure))
                return Outcome("ok", calls=1)
            if failure.kind == "lost":
                row = {"state": "lost", "charged_usd": claim.reserved_usd}
            raise
        except BaseException:
            row = {"state": "lost", "charged_usd": claim.reserved_usd}
            raise
        finally:
            gate.leave()
            ledger.settle(claim, row)
            if row and row["state"] == "lost":
                tally.unconfirmed_usd += claim.reserved_usd
            elif row:
                tally.paid(row["cost_usd"])

    async def _claim(
        self, request: Request, purpose: Purpose, seen: int, gate: Gate, worst: float
    ) -> Claim | None:
        model, scope = request.model, self.budget.scope
        async with gate.queue:
            while True:
                await gate.wait_for_room(lambda: self.is_halted(model))
                if self.is_halted(model):
                    return None
                reserved = max(worst, 2 * self._dearest.get(model.key, 0))
                claim = Claim(
                    request.key,
                    purpose.suite,
                    purpose.stage,
                    model.name,
                    model.config.provider,
                    scope,
                    reserved,
                )
                ruling = self.workspace.ledger.claim(claim, seen, gate.concurrency, self.budget)
                if ruling is Ruling.GRANTED:
                    gate.enter()
                    return claim
                if ruling is Ruling.TAKEN:
                    return None
                if ruling is Ruling.WAIT:
                    await asyncio.sleep(POLL_SECONDS)
                else:
                    self._halt(model, "budget", self._over_budget(ruling, claim))

    def _over_budget(self, ruling: Ruling, claim: Claim) -> str:
        is_total = ruling is Ruling.OVER_TOTAL
        key, limit = (
            ("total_budget_usd", self.budget.total_usd) if is_total else ("budget_usd", self.budget.usd)
        )
        if claim.reserved_usd > (limit or 0):
            return (
                f"The budget of ${limit:g} is less than one call to {claim.name} could cost "
                f"(${claim.reserved_usd:.2g}). Raise {key}, or lower that entry's max_tokens."
            )
        way_on = f"Raise {key} to go on." if is_total else "Run again to go on."
        return f"The budget of ${limit:g} is reached. All that was paid for is kept. {way_on}"

    def _row(
        self, request: Request, reply: Reply, claim: Claim, started: float, fault: str | None = None
    ) -> dict[str, Any]:
        model, usage, scrub = request.model, reply.usage, self.workspace.settings.scrub
        cost = reply.cost_usd
        if cost is None and usage:
            cost = price_of(model, usage)
        elif cost is None and worst_case(request) == 0:
            cost = 0.0
        beyond = cost if cost is not None and cost > claim.reserved_usd else 0.0
        if beyond > self._dearest.get(model.key, -1):
            self._dearest[model.key] = beyond
            with suppress(StorageError):  # the reply matters more, and its own write reports the fault
                self.workspace.documents.put("dearest", {model.key: beyond})
        sent = json.loads(scrub(json.dumps({k: v for k, v in reply.body.items() if k != "messages"})))
        about = {"usage": usage and asdict(usage), "sent": sent, "dropped": reply.dropped}
        said = {
            **vars(reply.answer),
            **about,
            "overflowed": reply.overflowed,
            "fault": fault and scrub(fault),
        }
        return {
            "state": "answered",
            "cost_usd": cost,
            "charged_usd": claim.reserved_usd if cost is None else cost,
            "latency": time.monotonic() - started,
            "max_tokens": model.max_tokens,
            "input_tokens": usage and usage.input_tokens,
            "output_tokens": usage and usage.output_tokens,
            "reply": scrub(json.dumps(said), SHORTEST_REAL_KEY),
            "url": model.endpoint and scrub(model.endpoint.base_url),
            "request": scrub(json.dumps(reply.body)),
            "response": scrub(reply.response),
        }

    def _halt(self, model: Model, cause: str, message: str) -> None:
        self.halts.setdefault((model.config.provider, model.key), Halt(cause, message))

    def _halt_for(self, model: Model, failure: Failure, error: str) -> None:
        provider = model.config.provider
        if failure.kind == "model":
            self._halt(model, failure.cause, f"{model.name}: {error}.")
        elif failure.kind == "account":
            variable = (model.endpoint and model.endpoint.api_key_env) or "its api_key_env"
            fix = f" Check {variable}." if failure.cause == "wrong_key" else ""
            self.halts.setdefault((provider, ""), Halt(failure.cause, f"{provider}: {error}.{fix}"))
        else:
            wait = f"asks for a wait of {failure.retry_after:.0f} s ({error}). Run again after that."
            self.halts.setdefault((provider, ""), Halt("rate_limit", f"{provider} {wait}"))

    def _provider(self, model: Model) -> Provider:
        name = model.config.provider
        if name not in self._providers:
            if model.endpoint:
                from writebench_dagster.providers.http import HttpProvider

                key = self.workspace.settings.variables.get(model.endpoint.api_key_env or "", "")
                self._providers[name] = HttpProvider(model, key.strip())
            else:
                from writebench_dagster.providers.local import LocalProvider

                self._providers[name] = LocalProvider(self.workspace.root)
        return self._providers[name]
