"""Any OpenAI-compatible endpoint, through the openai client."""

import asyncio
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx2
import openai

from writebench_dagster.providers.quirks import CACHE_MARK, build_body
from writebench_dagster.providers.replies import read_completion, read_error
from writebench_dagster.providers.types import Failure, Model, Reply, Request
from writebench_dagster.records import Answer

MAX_REPLY_BYTES = 16 * 2**20
SMALLEST_CAP = 512
SAMPLING = ("temperature", "min_p", "top_p", "top_k", "presence_penalty", "frequency_penalty", "seed")
_CAP = re.compile(r"max_(completion_|output_|new_)?tokens")
_UNSUPPORTED = re.compile(r"unsupported|not supported|unknown|unrecognized|not permitted|unexpected|instead")


class HttpProvider:
    def __init__(self, model: Model, api_key: str | None) -> None:
        assert model.endpoint
        self.endpoint = model.endpoint
        _allow_open_files(self.endpoint.concurrency)
        self._api_key = api_key
        self._uses_proxy = not model.is_on_this_machine
        self._tls = httpx2.create_ssl_context() if self.endpoint.base_url.startswith("https") else False
        # One client for each connection: a shared pool costs time that grows with the square of its size.
        self._idle: list[openai.AsyncOpenAI] = []
        self._refused: dict[str, set[str]] = defaultdict(set)
        self._caps: dict[str, int] = {}

    async def send(self, request: Request) -> Reply:
        """Send the request, going on without whatever the endpoint turns down. Refusals are not billed."""
        model = request.model
        refused, cap, squeezed = self._refused[model.key], self._caps.get(model.key, model.max_tokens), False
        while True:
            known = set(refused)
            body, dropped = build_body(request, cap, known)
            status, text, headers = await self._post(body)
            if status < 300:
                reply = read_completion(text, headers)
                return replace(
                    reply, body=body, dropped=dropped, overflowed=squeezed and reply.answer.cut_off
                )
            failure, lower = read_error(status, text, headers), text[:8000].lower()
            if failure.cause == "moderation":
                return Reply(Answer("", refused=True), None, 0.0, body, dropped, response=str(failure))
            if failure.kind not in ("rejected", "overflow"):
                raise failure
            if failure.kind == "rejected" and (named := _turned_down(body, lower) - known):
                refused |= named
            elif cap > SMALLEST_CAP and failure.kind == "overflow" and _counts_the_cap(lower, cap):
                cap, squeezed = max(cap // 2, SMALLEST_CAP), True
            elif cap > SMALLEST_CAP and failure.kind == "rejected" and _CAP.search(lower):
                stated = [n for n in map(int, re.findall(r"\b\d{3,7}\b", str(failure)[9:])) if n < cap]
                cap = self._caps[model.key] = max(*stated or [cap // 2], SMALLEST_CAP)
            else:
                raise failure

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    def _client(self) -> openai.AsyncOpenAI:
        # Many servers close an idle connection at 5 s, and a request that races that looks like a lost reply.
        limits = httpx2.Limits(keepalive_expiry=3)
        connection = httpx2.AsyncClient(verify=self._tls, trust_env=self._uses_proxy, limits=limits)
        return openai.AsyncOpenAI(
            base_url=self.endpoint.base_url,
            api_key=self._api_key or "none",  # never the client's own fallback, OPENAI_API_KEY
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=min(15, self.endpoint.timeout / 2)),
            http_client=connection,
        )

    async def _post(self, body: dict[str, Any]) -> tuple[int, str, httpx2.Headers]:
        client = self._idle.pop() if self._idle else self._client()
        try:
            async with asyncio.timeout(self.endpoint.timeout):
                response: Any = await client.post(
                    "/chat/completions", body=body, cast_to=httpx2.Response, stream=True, stream_cls=None
                )
                return response.status_code, await _read(response), response.headers
        except openai.APIStatusError as error:
            return error.status_code, error.response.text[:MAX_REPLY_BYTES], error.response.headers
        except TimeoutError:
            seconds = f"{self.endpoint.timeout:g}"
            raise Failure(
                "lost", f"no reply in {seconds} s; the provider's timeout key allows more"
            ) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                where = self.endpoint.base_url
                raise Failure("passing", f"cannot connect to {where}; is its server up?") from None
            raise Failure("lost", f"the connection dropped ({type(cause).__name__})") from None
        finally:
            self._idle.append(client)


def _allow_open_files(connections: int) -> None:
    """macOS starts a process with room for only 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < allowed < connections + 1024:
            wanted = allowed + connections
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, most) if most > 0 else wanted, most))


async def _read(response: httpx2.Response) -> str:
    content = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise Failure("lost", f"the reply is over the limit of {MAX_REPLY_BYTES // 2**20} MB")
    finally:
        await response.aclose()
    return content.decode("utf-8", "replace")


def _turned_down(body: dict[str, Any], error: str) -> set[str]:
    """What an error names that the call can do without."""
    named = {name for name in SAMPLING if name in body and re.search(rf"\b{name}\b", error)}
    if "cache_control" in error or "prompt_cache_breakpoint" in error:
        named.add(CACHE_MARK)
    if not named and _UNSUPPORTED.search(error):
        named = {name for name in body if _CAP.fullmatch(name) and name in error}
    # min_p is the one field of ours that is not in OpenAI's API, and some servers do not say what they mind.
    if not named and "min_p" in body and _UNSUPPORTED.search(error) and not _CAP.search(error):
        named = {"min_p"}
    return named


def _counts_the_cap(error: str, cap: int) -> bool:
    """Whether the server added our output cap to the prompt when it found the context too short."""
    return bool(_CAP.search(error) or re.search(rf"\b{cap}\b", error))
