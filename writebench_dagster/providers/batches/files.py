"""OpenAI's batches, which others copy: the requests and the results are files of JSON Lines."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from writebench_dagster.providers.batches.base import (
    UNFINISHED,
    BatchApi,
    ItemResult,
    RemoteBatch,
    json_lines,
)
from writebench_dagster.providers.failures import status_within
from writebench_dagster.providers.types import Failure
from writebench_dagster.providers.values import Json, amount, decoded, string, table, tables

_LABEL = "writebench"
_ENDINGS = ("completed", "failed", "expired", "cancelled")


class FileBatches(BatchApi):
    most_requests, most_bytes = 50_000, 95 * 10**6  # OpenAI takes 200 MB, and Groq 100

    async def prepare(self, label: str, bodies: Mapping[str, Json]) -> Json:
        url = f"/v1{self.path}"
        lines = ({"custom_id": id_, "method": "POST", "url": url, "body": b} for id_, b in bodies.items())
        file = (f"writebench-{label}.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines).encode())
        text = await self._text(lambda c: c.files.with_raw_response.create(file=file, purpose="batch"))
        if not (file_id := string(table(decoded(text)).get("id"))):
            raise Failure("passing", "the upload of the batch was not confirmed")
        about = {"endpoint": url, "completion_window": "24h", "metadata": {_LABEL: label}}
        return about | {"input_file_id": file_id}

    async def results(self, batch: RemoteBatch) -> dict[str, ItemResult]:
        files = filter(None, (string(batch.body.get(name)) for name in ("error_file_id", "output_file_id")))
        return read_results([line for file_id in files for line in await self._lines(file_id)])

    async def _lines(self, file_id: str) -> list[Json]:
        return json_lines(await self._text(lambda client: client.files.with_raw_response.content(file_id)))

    def _routes(self, client: Any) -> Any:
        return client.batches

    def _read(self, body: Json) -> RemoteBatch:
        counts, status = table(body.get("request_counts")), string(body.get("status")).lower()
        total, completed, failed = (int(amount(counts.get(n)) or 0) for n in ("total", "completed", "failed"))
        errors = tables(table(body.get("errors")).get("data")) or [table(body.get("error"))]
        created = body.get("created_at")
        labels = (table(body.get("metadata")).get(_LABEL), body.get("input_file_id"))
        return RemoteBatch(
            string(body.get("id")),
            created if isinstance(created, int | float) else 0,
            total,
            completed + failed,
            completed,
            status if status in _ENDINGS else "",
            labels=frozenset(filter(None, map(string, labels))),
            error=" ".join(filter(None, (string(errors[0].get(name)) for name in ("code", "message")))),
            body=body,
        )


def read_results(lines: Iterable[Json]) -> dict[str, ItemResult]:
    return {string(line.get("custom_id")): _result(line) for line in lines}


def _result(line: Json) -> ItemResult:
    response, error = table(line.get("response")), table(line.get("error"))
    if response.get("body"):
        status = int(amount(response.get("status_code")) or 200)
        return ItemResult(status, json.dumps(response["body"], ensure_ascii=False))
    if error.get("code") in ("batch_expired", "batch_cancelled"):
        return ItemResult.error(UNFINISHED, error)
    is_invalid = "invalid_request" in f"{error.get('code')} {error.get('type')} {error.get('error_type')}"
    return ItemResult.error(400 if is_invalid else status_within(error), error or "no reply")
