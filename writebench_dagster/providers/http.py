"""Any endpoint over HTTP: spell the request as it will take it, and read what comes back."""

import json
from collections import defaultdict
from dataclasses import replace

from writebench_dagster.config.schema import Api, Tier
from writebench_dagster.providers.allowance import MOST_REFUSALS, Allowance, Attempt
from writebench_dagster.providers.batches.base import BatchApi, ItemResult
from writebench_dagster.providers.batches.files import FileBatches
from writebench_dagster.providers.batches.messages import MessageBatches
from writebench_dagster.providers.batches.openrouter import OpenRouterBatches
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.failures import MODERATION, OUT_OF_ROOM, read_error
from writebench_dagster.providers.quirks import QUIRKS, api_of, quirks_of
from writebench_dagster.providers.replies import ReplyReader
from writebench_dagster.providers.transport import Response, Transport
from writebench_dagster.providers.types import Failure, Model, Reply, Request
from writebench_dagster.providers.values import decoded
from writebench_dagster.providers.wire.base import WireFormat
from writebench_dagster.providers.wire.chat import Chat
from writebench_dagster.providers.wire.completions import Completions
from writebench_dagster.providers.wire.messages import Messages
from writebench_dagster.records import Answer

WIRE_FORMATS: dict[Api, WireFormat] = {"chat": Chat(), "completions": Completions(), "messages": Messages()}
_NO_SUCH_ROUTE = (403, 404, 405, 501)


class HttpProvider:
    def __init__(self, model: Model, api_key: str, catalogues: Catalogues) -> None:
        assert model.endpoint
        self._endpoint, self._catalogues, quirks = model.endpoint, catalogues, quirks_of(model)
        self._transport = Transport(model, api_key)
        self._api = api_of(model)
        # A gateway that stands in for Anthropic may have only the chat route.
        self._may_fall_back = self._endpoint.api is None and model.host != quirks.host
        self._allowances: dict[tuple[str, int, Api], Allowance] = {}
        self._readers: dict[str, ReplyReader] = defaultdict(ReplyReader)

    async def send(self, request: Request) -> Reply:
        """Send the request, going on without whatever the endpoint turns down. Refusals are not billed."""
        # One that had been cut off asks for the whole cap, to find out whether there is more room now.
        cap = request.model.max_tokens if request.cut_at else self.allowance(request.model).cap
        is_squeezed = False
        for _ in range(MOST_REFUSALS):
            api, allowance = self._api, self.allowance(request.model)
            wire, attempt = WIRE_FORMATS[api], allowance.attempt(request, cap)
            response = await self._transport.post(
                wire.sdk, wire.path(self._endpoint.base_url), attempt.body, cap
            )
            if response.status < 300:
                return self._read(request.model, wire, attempt, response, is_squeezed)
            if response.status in _NO_SUCH_ROUTE and api == "messages" and self._may_fall_back:
                self._api = "chat"
                continue
            failure = read_error(response.status, response.text, response.headers)
            if reply := _reply_in(failure, attempt):
                return reply
            cap = allowance.next_cap(request, attempt, failure, response.text)
            is_squeezed = is_squeezed or failure.kind == "overflow"
        raise failure

    def batch_api(self, model: Model) -> BatchApi:
        path = WIRE_FORMATS[self._api].path(self._endpoint.base_url)
        if quirks_of(model) is QUIRKS["openrouter"]:
            return OpenRouterBatches(model, self._transport, path)
        return (MessageBatches if self._api == "messages" else FileBatches)(model, self._transport, path)

    def read_result(self, model: Model, attempt: Attempt, result: ItemResult, is_squeezed: bool) -> Reply:
        """Read one result of a batch as an ordinary call's response is read."""
        if result.status < 300:
            response = Response(result.status, {}, result.text)
            return self._read(model, WIRE_FORMATS[self._api], attempt, response, is_squeezed, "batch")
        failure = read_error(result.status, result.text, {})
        if reply := _reply_in(failure, attempt):
            return reply
        raise failure

    async def close(self) -> None:
        await self._transport.close()

    def allowance(self, model: Model) -> Allowance:
        who = (model.key, model.max_tokens, self._api)
        if who not in self._allowances:
            self._allowances[who] = Allowance(model, WIRE_FORMATS[self._api], self._catalogues.lacking(model))
        return self._allowances[who]

    def _read(
        self,
        model: Model,
        wire: WireFormat,
        attempt: Attempt,
        response: Response,
        is_squeezed: bool,
        tier: Tier | None = None,
    ) -> Reply:
        body = wire.assemble(response.events) if response.is_stream else decoded(response.text)
        if not isinstance(body, dict):
            start = response.text.strip()[:80]
            if start.startswith("{"):
                raise Failure("lost", "the reply broke off")
            what = f"no JSON ({start!r})" if start else "an empty body"
            raise Failure("passing", f"HTTP 200 with {what}; check the provider's base_url and api")
        completion = wire.read(body)
        completion = replace(completion, tier=completion.tier or tier)
        if response.is_stream and not completion.error:
            is_telling = completion.finish_reasons and (completion.usage or completion.cost_usd)
            if response.is_done and not is_telling:
                self.allowance(model).prefer_plain()
            if not completion.finish_reasons:
                raise Failure("lost", response.broke or "the stream ended before the reply did")
        text = json.dumps(body, ensure_ascii=False) if response.is_stream else response.text
        try:
            reply = _as_sent(self._readers[model.key].read(completion, text, response.headers), attempt)
        except Failure as failure:
            failure.billed = failure.billed and _as_sent(failure.billed, attempt)
            raise
        return replace(reply, overflowed=reply.overflowed or (is_squeezed and reply.answer.cut_off))


def _reply_in(failure: Failure, attempt: Attempt) -> Reply | None:
    """Find the model's own result, in the errors that are one."""
    if failure.cause == MODERATION:
        return _as_sent(Reply(Answer("", refused=True), None, 0.0, response=str(failure)), attempt)
    if failure.cause == OUT_OF_ROOM:  # it wrote up to the cap, and does not say what that cost
        return _as_sent(Reply(Answer("", cut_off=True), response=str(failure)), attempt)
    return None


def _as_sent(reply: Reply, attempt: Attempt) -> Reply:
    return replace(reply, body=attempt.body, sent=attempt.settings, dropped=attempt.dropped)
