"""Anthropic's Message Batches."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx2

from writebench_dagster.providers.batches.base import (
    UNFINISHED,
    BatchApi,
    ItemResult,
    RemoteBatch,
    json_lines,
)
from writebench_dagster.providers.failures import status_within
from writebench_dagster.providers.values import Json, amount, string, table

_COUNTS = ("processing", "succeeded", "errored", "canceled", "expired")
_STATUSES = {"invalid_request_error": 400, "permission_error": 403, "not_found_error": 404}


class MessageBatches(BatchApi):
    sdk, cursor_field = "anthropic", "after_id"
    most_requests, most_bytes = 100_000, 240 * 10**6

    async def prepare(self, label: str, bodies: Mapping[str, Json]) -> Json:
        return {"requests": [{"custom_id": id_, "params": body} for id_, body in bodies.items()]}

    async def results(self, batch: RemoteBatch) -> dict[str, ItemResult]:
        assert self.model.endpoint
        url, home = string(batch.body.get("results_url")), httpx2.URL(self.model.endpoint.base_url).join("/")
        if not url.startswith(str(home)):  # the key goes to no other address than the provider's own
            url = f"{self.path}/batches/{batch.id}/results"
        lines = json_lines(await self._text(lambda client: client.get(url, cast_to=httpx2.Response)))
        return {string(line.get("custom_id")): _result(table(line.get("result"))) for line in lines}

    def _routes(self, client: Any) -> Any:
        # The SDK puts the version in its paths.
        return client.with_options(
            base_url=str(client.base_url).rstrip("/").removesuffix("/v1")
        ).messages.batches

    def _read(self, body: Json) -> RemoteBatch:
        counts = {name: int(amount(table(body.get("request_counts")).get(name)) or 0) for name in _COUNTS}
        created, size = 0.0, sum(counts.values())
        with suppress(ValueError):
            created = datetime.fromisoformat(string(body.get("created_at"))).timestamp()
        ending = "completed" if body.get("processing_status") == "ended" else ""
        finished = size - counts["processing"]
        return RemoteBatch(
            string(body.get("id")), created, size, finished, counts["succeeded"], ending, body=body
        )


def _result(result: Json) -> ItemResult:
    if result.get("type") == "succeeded":
        return ItemResult(200, json.dumps(result.get("message"), ensure_ascii=False))
    if result.get("type") != "errored":
        return ItemResult.error(UNFINISHED, f"the request was {result.get('type')} in its batch")
    error = table(table(result.get("error")).get("error")) or table(result.get("error"))
    status = _STATUSES.get(string(error.get("type"))) or status_within(error)
    return ItemResult.error(500 if status == 504 else status, error)  # only a success is billed
