"""Ask after the batches that are out, and bring those that have ended into the ledger."""

import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from writebench_dagster.calls.batch_results import settle_results, settle_unsent, write_off
from writebench_dagster.calls.billing import Billing
from writebench_dagster.calls.outcomes import Purpose, Tally
from writebench_dagster.calls.readiness import key_fault
from writebench_dagster.calls.retries import ends_all_calls
from writebench_dagster.config.schema import ModelConfig, ProviderConfig
from writebench_dagster.providers.batches.base import BatchApi, RemoteBatch
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.types import Failure, Model
from writebench_dagster.records import Sampling
from writebench_dagster.store.batches import Submission
from writebench_dagster.store.stores import Store

if TYPE_CHECKING:
    from writebench_dagster.providers.http import HttpProvider

# A provider may still be taking in a batch that it does not list yet.
DOUBT_SECONDS, BYTES_A_SECOND = 30, 250_000
FAULTS_BORNE = 10  # in a row, before a run stops waiting for a batch


class Collector:
    """Needs nothing of a batch's entry or provider in the config, which may have changed since."""

    def __init__(
        self, store: Store, catalogues: Catalogues, tallies: dict[Purpose, Tally] | None = None
    ) -> None:
        self._store, self._catalogues, self._billing = store, catalogues, Billing(store, catalogues)
        self._tallies = defaultdict(Tally) if tallies is None else tallies
        self._faults: Counter[str] = Counter()
        self.paid: set[str] = set()  # the keys of the replies that it has brought in
        self.running: dict[str, tuple[int, int]] = {}  # by batch id: its finished requests, and all of them
        self.stuck: dict[str, str] = {}  # why there is no use in waiting, by batch id
        self.last_fault: dict[str, str] = {}

    async def collect(self, batches: Iterable[Submission]) -> None:
        living = self._store.lease.living()
        for batch in batches:
            if batch.worker in living:
                continue
            if not batch.is_sent:
                self._store.batches.settle(batch, {}, {})
                continue
            try:
                await self._look(batch)
            except Failure as failure:
                self._note(batch, failure)
            else:
                for each in (self._faults, self.stuck, self.last_fault):
                    each.pop(batch.id, None)

    async def abandon(self, batch: Submission) -> None:
        """Ask the provider to cancel a batch, and write it off, so that its calls may be bought again."""
        if batch.remote_id:
            with suppress(Failure):
                async with self._connected(batch) as (_, api):
                    await api.cancel(batch.remote_id)
        self._count(write_off(self._store, batch))
        self.stuck.pop(batch.id, None)

    async def _look(self, batch: Submission) -> None:
        async with self._connected(batch) as (provider, api):
            remote = await api.retrieve(batch.remote_id) if batch.remote_id else await self._find(batch, api)
            if remote is None:
                return
            if not batch.remote_id:
                batch = self._store.batches.update(batch, remote_id=remote.id, worker=None) or batch
            self.running[batch.id] = remote.finished, batch.size
            if remote.ending:
                del self.running[batch.id]
                results = await api.results(remote)
                if remote.ending == "completed" and remote.succeeded and not results:
                    raise Failure("passing", "it has ended, and its results are not there")
                self._count(
                    settle_results(self._store, self._billing, provider, api.model, batch, remote, results)
                )

    async def _find(self, batch: Submission, api: BatchApi) -> RemoteBatch | None:
        """Find a batch whose creation was not confirmed. If it was never made, its calls are given back."""
        terms, is_in_doubt, others = batch.terms, False, list(batch.terms["others"])
        for listed in await api.listed(terms["since"]):
            if listed.labels & {batch.id, terms["file"]}:
                return await api.retrieve(listed.id)
            # With no label, only its results can prove it ours. A new one may not have been counted yet.
            if listed.labels or listed.id in others or listed.size not in (0, batch.size):
                continue
            if not listed.ending:
                is_in_doubt = True
                continue
            remote = await api.retrieve(listed.id)
            if any(name.startswith(batch.id) for name in await api.results(remote)):
                return remote
            others.append(listed.id)
        assert api.model.endpoint
        patience = min(DOUBT_SECONDS + terms["bytes"] / BYTES_A_SECOND, api.model.endpoint.timeout)
        if not is_in_doubt and batch.doubted_at and time.time() > batch.doubted_at + patience:
            settle_unsent(self._store, batch)
        else:
            doubted_at = batch.doubted_at or time.time()
            self._store.batches.update(batch, doubted_at=doubted_at, terms=terms | {"others": others})
        return None

    @asynccontextmanager
    async def _connected(self, batch: Submission) -> AsyncIterator[tuple["HttpProvider", BatchApi]]:
        from writebench_dagster.providers.http import HttpProvider  # slow to import

        settings, model = self._store.settings, self._model(batch)
        if fault := key_fault(settings, model):
            raise Failure("account", fault.removesuffix("."))
        key = settings.key_of(model.endpoint)
        provider = HttpProvider(model, key, self._catalogues)
        try:
            yield provider, provider.batch_api(model)
        except Failure as failure:
            failure.args = (str(failure).replace(key, "[key]") if key else str(failure),)
            raise
        finally:
            await provider.close()

    def _model(self, batch: Submission) -> Model:
        """Make the model as it was. Its secrets come from the config's provider at the same address."""
        settings, endpoint = self._store.settings, batch.terms["endpoint"]
        providers = settings.config.providers
        by_name = sorted(providers, key=lambda name: name != batch.provider)
        same = (
            providers[n] for n in by_name if settings.scrub(providers[n].base_url) == endpoint["base_url"]
        )
        if now := next(same, None):
            endpoint = endpoint | now.model_dump(
                include={"base_url", "api_key_env", "headers", "query", "timeout"}
            )
        entry = ModelConfig.model_validate(batch.terms["entry"])
        return Model(entry, ProviderConfig.model_validate(endpoint), Sampling(**batch.terms["sampling"]))

    def _count(self, settled: dict[str, tuple[Purpose, Tally]]) -> None:
        for key, (purpose, tally) in settled.items():
            self._tallies[purpose] = Tally.of([self._tallies[purpose], tally])
            self.paid |= {key} if tally.calls else set()

    def _note(self, batch: Submission, failure: Failure) -> None:
        self._faults[batch.id] += 1
        is_gone = failure.status in (404, 410)
        why = f"{batch.provider} does not know it or its results" if is_gone else str(failure)
        fault = self.last_fault[batch.id] = self._store.settings.scrub(
            f"The batch {batch.id} of {batch.size:,} calls to {batch.name} cannot be collected: {why}. "
            f"Run again when that is mended. If it is lost for good, `writebench run --abandon {batch.id}` "
            "writes it off and buys its calls again."
        )
        # A batch may be unknown for a moment after it is made.
        if self._faults[batch.id] >= (3 if is_gone else 1 if ends_all_calls(failure) else FAULTS_BORNE):
            self.stuck[batch.id] = fault
