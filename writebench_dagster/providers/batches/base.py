"""What the batch APIs share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from writebench_dagster.providers.types import Failure, Model
from writebench_dagster.providers.values import Json, decoded, string, table, tables

if TYPE_CHECKING:
    from writebench_dagster.providers.transport import Transport

PAGE = 100
UNFINISHED = 503  # the status given to a request that expired or was cancelled before it ran


@dataclass(frozen=True)
class RemoteBatch:
    """A batch as its provider describes it."""

    id: str
    created: float  # by the provider's clock
    size: int
    finished: int  # requests that have ended, one way or another
    succeeded: int
    ending: str  # empty while it runs; then completed, failed, expired or cancelled
    labels: frozenset[str] = frozenset()  # what its sender can know it by, where the API keeps any
    error: str = ""  # why it failed as a whole
    cost_usd: float | None = None  # the provider's own figure, for all of it
    body: Json = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class ItemResult:
    """What one request would have got as an ordinary call."""

    status: int
    text: str

    @classmethod
    def error(cls, status: int, error: object) -> "ItemResult":
        return cls(status, json.dumps({"error": error}))


class BatchApi(ABC):
    """Each method raises `Failure`, and none tries twice: a repeated create would be billed twice."""

    sdk: ClassVar[str] = "openai"
    cursor_field: ClassVar[str] = "after"
    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]

    def __init__(self, model: Model, transport: "Transport", path: str) -> None:
        """`path` is that of an ordinary call."""
        self.model, self.path, self._transport = model, path, transport

    @abstractmethod
    async def prepare(self, label: str, bodies: Mapping[str, Json]) -> Json:
        """Do all that comes before the batch exists, and give the arguments that create it."""

    @abstractmethod
    async def results(self, batch: RemoteBatch) -> dict[str, ItemResult]:
        """Fetch what a batch that has ended brought, by the ids that its requests were given."""

    @abstractmethod
    def _routes(self, client: Any) -> Any:
        """Find the batches among the SDK's resources."""

    @abstractmethod
    def _read(self, body: Json) -> RemoteBatch: ...

    async def create(self, arguments: Json) -> RemoteBatch:
        return await self._batch(lambda routes: routes.create(**arguments))

    async def retrieve(self, remote_id: str) -> RemoteBatch:
        return await self._batch(lambda routes: routes.retrieve(remote_id))

    async def cancel(self, remote_id: str) -> None:
        await self._batch(lambda routes: routes.cancel(remote_id))

    async def listed(self, since: float | None = None) -> list[RemoteBatch]:
        """List the account's batches, newest first: one page, or all that were made from `since` on."""
        found: list[RemoteBatch] = []
        while True:
            page = await self._page({self.cursor_field: found[-1].id} if found else {})
            if not isinstance(page.get("data"), list):
                raise Failure("passing", "the list of batches cannot be read")
            known = {batch.id for batch in found}
            new = [batch for batch in map(self._read, tables(page["data"])) if batch.id not in known]
            found += new
            if since is None or not (new and page.get("has_more")) or found[-1].created < since:
                return [batch for batch in found if batch.created >= (since or 0)]

    async def _page(self, cursor: Json) -> Json:
        text = await self._text(
            lambda client: self._routes(client).with_raw_response.list(limit=PAGE, **cursor)
        )
        return table(decoded(text))

    async def _batch(self, ask: Callable[[Any], Awaitable[Any]]) -> RemoteBatch:
        return self._checked(await self._text(lambda client: ask(self._routes(client).with_raw_response)))

    def _checked(self, text: str) -> RemoteBatch:
        body = table(decoded(text))
        if not string(body.get("id")):
            raise Failure("lost", f"the reply names no batch ({text.strip()[:80]!r})")
        return self._read(body)

    async def _text(self, ask: Callable[[Any], Awaitable[Any]]) -> str:
        return await self._transport.exchange(self.sdk, ask)


def json_lines(text: str) -> list[Json]:
    """Read a file of results. One that ends in the middle of a line is to be fetched again."""
    *lines, last = text.split("\n")
    if last.strip() and decoded(last) is None:
        raise Failure("lost", "the file of results broke off")
    return [table(decoded(line)) for line in (*lines, last) if line.strip()]
