"""Post a body to an endpoint through its SDK's client, and collect the response, streamed or not."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import httpx2

from writebench_dagster.providers.addressing import address
from writebench_dagster.providers.failures import read_error
from writebench_dagster.providers.types import Failure, Model
from writebench_dagster.providers.values import Json, decoded

MAX_REPLY_BYTES = 16 * 2**20
STREAMED_BYTES_PER_TOKEN = 600  # every token comes wrapped in an event
READ_PAUSE = 0.1  # seconds; reading each token as it comes would take most of a core
FLEX_SECONDS = 900  # a flex call may queue for this long
LINGER = 2.0  # seconds that a server gets to close a stream which it has ended
_EVENT_START = re.compile(rb"\s*(data:|event:|:)")
_STREAM_END = re.compile(rb"\[DONE\]\s*$|\"message_stop\"\s*}\s*$")


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str
    is_stream: bool = False
    broke: str = ""  # why a stream did not reach its end

    @property
    def is_done(self) -> bool:
        """Whether the server ended its stream on purpose."""
        return bool(_STREAM_END.search(self.text[-40:].encode()))

    @property
    def events(self) -> Iterator[Json]:
        # Not splitlines: JSON may hold other line separators as they are.
        for line in self.text.split("\n"):
            if line.startswith("data:") and isinstance(event := decoded(line[5:]), dict):
                yield event
            elif line.startswith("error:"):  # llama.cpp
                yield {"error": decoded(line[6:]) or line[6:]}


class Transport:
    def __init__(self, model: Model, api_key: str) -> None:
        assert model.endpoint
        self._model, self._endpoint, self._api_key = model, model.endpoint, api_key
        _allow_open_files(self._endpoint.concurrency)
        self._tls = httpx2.create_ssl_context() if self._endpoint.base_url.startswith("https") else False
        # One client for each connection: a shared pool costs time that grows with the square of its size.
        self._idle: dict[str, list[Any]] = {"openai": [], "anthropic": []}

    async def post(self, sdk: str, path: str, body: Json, cap: int) -> Response:
        """Send the body once. Raises `Failure` if no response came, or only part of a plain one."""
        library, client_class = _sdk(sdk)
        client = self._idle[sdk].pop() if self._idle[sdk] else self._client(sdk, client_class)
        is_patient = body.get("service_tier") == "flex" and "timeout" not in self._endpoint.model_fields_set
        timeout = FLEX_SECONDS if is_patient else self._endpoint.timeout
        silence = self._endpoint.silence_timeout or (timeout if is_patient else timeout / 2)
        end = asyncio.get_running_loop().time() + timeout
        try:
            async with asyncio.timeout_at(end):
                response = await client.post(path, body=body, cast_to=_raw_response(library), stream=True)
            return await self._collect(response, end, cap, timeout, silence)
        except library.APIStatusError as error:
            return Response(error.status_code, error.response.headers, error.response.text[:MAX_REPLY_BYTES])
        except TimeoutError:
            raise Failure("lost", _timed_out(timeout)) from None
        except (library.APIConnectionError, httpx2.HTTPError) as error:
            raise self._no_response(error) from None
        finally:
            self._idle[sdk].append(client)

    async def exchange(self, sdk: str, ask: Callable[[Any], Awaitable[Any]]) -> str:
        """Have `ask` make one request with the SDK's client, and give the body. Any error is a `Failure`."""
        library, client_class = _sdk(sdk)
        client = self._idle[sdk].pop() if self._idle[sdk] else self._client(sdk, client_class)
        try:
            async with asyncio.timeout(self._endpoint.timeout):
                response = await ask(client)
                return (await getattr(response, "http_response", response).aread()).decode("utf-8", "replace")
        except library.APIStatusError as error:
            raise read_error(error.status_code, error.response.text, error.response.headers) from None
        except TimeoutError:
            raise Failure("lost", _timed_out(self._endpoint.timeout)) from None
        except (library.APIConnectionError, httpx2.HTTPError) as error:
            raise self._no_response(error) from None
        finally:
            self._idle[sdk].append(client)

    async def close(self) -> None:
        for clients in self._idle.values():
            while clients:
                await clients.pop().close()

    async def _collect(
        self, response: httpx2.Response, end: float, cap: int, timeout: float, silence: float
    ) -> Response:
        """Read the body by the loop's time `end`. What a broken stream had brought is kept."""
        content, broke, clock = bytearray(), "", asyncio.get_running_loop().time
        is_stream = "event-stream" in response.headers.get("content-type", "")
        most = MAX_REPLY_BYTES + (cap * STREAMED_BYTES_PER_TOKEN if is_stream else 0)
        try:
            async with asyncio.timeout_at(min(end, clock() + silence) if is_stream else end) as limit:
                last_read = time.monotonic()
                # The decoder costs time for each event, even with nothing to decode.
                is_encoded = "content-encoding" in response.headers
                async for chunk in response.aiter_bytes() if is_encoded else response.aiter_raw():
                    content += chunk
                    if len(content) > most:
                        raise Failure("lost", f"the reply is over the limit of {most // 2**20} MB")
                    if not is_stream:
                        continue
                    if _STREAM_END.search(chunk, len(chunk) - 24):
                        limit.reschedule(clock() + LINGER)
                    elif time.monotonic() - last_read > 0.001:  # we have caught up with it
                        limit.reschedule(min(end, clock() + silence + READ_PAUSE))
                        await asyncio.sleep(READ_PAUSE)
                    last_read = time.monotonic()
        except TimeoutError:
            fix = "the provider's silence_timeout key allows more"
            broke = (
                _timed_out(timeout) if clock() >= end else f"the stream was silent for {silence:g} s; {fix}"
            )
        except httpx2.HTTPError as error:
            broke = _dropped(error)
        finally:
            await response.aclose()
        is_stream = bool(_EVENT_START.match(content)) or (is_stream and not content.lstrip().startswith(b"{"))
        if broke and not is_stream:
            raise Failure("lost", broke)
        return Response(
            response.status_code, response.headers, content.decode("utf-8", "replace"), is_stream, broke
        )

    def _no_response(self, error: Exception) -> Failure:
        cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Failure("passing", f"cannot connect to {self._endpoint.base_url}; is its server up?")
        return Failure("lost", _dropped(cause))

    def _client(self, sdk: str, client_class: Any) -> Any:
        async def finish(request: httpx2.Request) -> None:
            address(request, self._model, self._api_key, sdk)

        connection = httpx2.AsyncClient(
            verify=self._tls,
            trust_env=not self._model.is_on_this_machine,
            # Many servers close an idle connection at 5 s, and a request that races that looks lost.
            limits=httpx2.Limits(keepalive_expiry=3),
            event_hooks={"request": [finish]},
        )
        return client_class(
            base_url=self._endpoint.base_url,
            api_key=self._api_key or "none",  # never the client's own fallback from the environment
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=min(15, self._endpoint.timeout / 2)),
            http_client=connection,
        )


def _sdk(name: str) -> tuple[Any, Any]:
    """Import an SDK and its client. Each takes a second to load, and most boards need only one."""
    if name == "anthropic":
        import anthropic

        return anthropic, anthropic.AsyncAnthropic
    import openai

    return openai, openai.AsyncOpenAI


def _timed_out(seconds: float) -> str:
    return f"no whole reply in {seconds:g} s; the provider's timeout key allows more"


def _raw_response(library: Any) -> Any:
    """Give the class that asks an SDK for its response unread. openai 2 knows only its own httpx's."""
    is_older = library.__name__ == "openai" and library.__version__.startswith("2.")
    return import_module("httpx").Response if is_older else httpx2.Response


def _dropped(cause: BaseException | None) -> str:
    return f"the connection dropped ({type(cause).__name__})"


def _allow_open_files(connections: int) -> None:
    """macOS starts a process with room for only 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < allowed < connections + 1024:
            wanted = allowed + connections
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, most) if most > 0 else wanted, most))
