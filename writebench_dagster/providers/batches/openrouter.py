"""OpenRouter's batches: OpenAI's routes and states, with the requests and the results inline."""

from collections.abc import Mapping
from dataclasses import replace

import httpx2

from writebench_dagster.providers.batches.base import ItemResult, RemoteBatch
from writebench_dagster.providers.batches.files import FileBatches, read_results
from writebench_dagster.providers.values import Json, table, tables
from writebench_dagster.providers.wire.chat import cost_in


class OpenRouterBatches(FileBatches):
    most_requests, most_bytes = 10_000, 50 * 10**6  # it publishes no limits

    async def prepare(self, label: str, bodies: Mapping[str, Json]) -> Json:
        requests = [{"custom_id": id_, "body": body} for id_, body in bodies.items()]
        # It reads the body as a stream, so the requests must come last.
        return {
            "endpoint": f"/v1{self.path}",
            "model": self.model.config.id,
            **self._hosts(),
            "requests": requests,
        }

    async def create(self, arguments: Json) -> RemoteBatch:
        return self._checked(
            await self._text(lambda client: client.post("/batches", body=arguments, cast_to=httpx2.Response))
        )

    async def results(self, batch: RemoteBatch) -> dict[str, ItemResult]:
        return read_results(tables(batch.body.get("results")))

    def _hosts(self) -> Json:
        """Keep an entry that is pinned to some hosts on them. A batch has no `order`."""
        asked = table(self.model.config.extra_body.get("provider"))
        routing = (
            {"only": asked["order"]} if asked.get("order") and asked.get("allow_fallbacks") is False else {}
        )
        routing |= {name: asked[name] for name in ("only", "allow_fallbacks") if name in asked}
        return {"provider": routing} if routing else {}

    def _read(self, body: Json) -> RemoteBatch:
        return replace(super()._read(body), cost_usd=cost_in(table(body.get("usage"))))
