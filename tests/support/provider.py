"""A simulated OpenAI-compatible provider on loopback.

A writer called "w-70" writes drafts that carry their quality, near 0.70; judges read it back.
"""

import asyncio
import hashlib
import json
import random
import re
import threading
import time
from dataclasses import dataclass, field

from writebench_dagster.judging.pairwise import FIRST, SECOND
from writebench_dagster.suites.creative import EQBENCH_PAIR_RUBRIC

WORDS = """the a and of she he they it was had would not but then under over after river kettle ledger
window salt harbour borrowed counted laughed carried mended waited crooked pale iron bread smoke market
winter letter mother ladder orchard ferry pocket engine""".split()  # noqa: SIM905
QUALITY = re.compile(r"\[\[q=([\d.]+)\]\]")


@dataclass
class Call:
    body: dict
    headers: dict
    path: str = ""
    at: float = field(default_factory=time.monotonic)
    attempt: int = 1  # how many times this very request has come
    answered: bool = False

    @property
    def model(self):
        return self.body["model"]

    @property
    def text(self):
        """All the messages, joined."""
        contents = [self.body[name] for name in ("prompt", "system") if name in self.body]
        contents += [message["content"] for message in self.body.get("messages", ())]
        return "\n".join(c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents)

    @property
    def kind(self):
        """draft, rubric or pair. A judge is any model with "judge" in its id."""
        return "draft" if "judge" not in self.model else "pair" if SECOND in self.text else "rubric"

    @property
    def identity(self):
        return hashlib.sha256(f"{self.model}\n{self.text}".encode()).hexdigest()


@dataclass
class Raw:
    """Any HTTP response. A dict or a list is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


DROP, HANG = object(), object()


@dataclass
class Stream:
    """Server-sent events. A dict is sent as JSON, a text as it is, and DROP or HANG ends it so."""

    events: list
    seconds: float = 0.0  # over which they are spread


def completion(text, finish="stop", usage=None, about=None, **choice):
    """`about` holds the reply's own fields, such as its model."""
    usage = usage or {"prompt_tokens": 100, "completion_tokens": 200}
    choices = [{"message": {"role": "assistant", "content": text}, "finish_reason": finish, **choice}]
    return Raw(200, {**(about or {}), "choices": choices, "usage": usage})


def streamed(text, model, size, seconds):
    """The usual reply as a stream, with `size` characters in each event."""
    about = {"id": "chatcmpl-" + "0" * 29, "object": "chat.completion.chunk", "created": 1798000000}
    about |= {"model": model, "system_fingerprint": "fp_0123456789"}
    deltas = [{"delta": {"content": text[at : at + size]}} for at in range(0, len(text), size)]
    choices = [*deltas, {"delta": {}, "finish_reason": "stop"}]
    events = [about | {"choices": [{"index": 0, "finish_reason": None} | each]} for each in choices]
    usage = {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 200}}
    return Stream([*events, about | usage, "data: [DONE]"], seconds)


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def prose(chance, words):
    sentences = [
        " ".join(chance.choices(WORDS, k=chance.randint(5, 16))).capitalize() + "."
        for _ in range(words // 10)
    ]
    return "\n\n".join(" ".join(sentences[n : n + 4]) for n in range(0, len(sentences), 4))


def simulated(call, words=120):
    """The usual reply. It depends only on the request."""
    chance, text = random.Random(call.identity), call.text
    if call.kind == "draft":
        level = re.search(r"w-(\d+)", call.model)
        quality = min(max((int(level[1]) / 100 if level else 0.5) + chance.gauss(0, 0.05), 0), 1)
        return f"[[q={quality:.4f}]] {prose(chance, words)}"
    qualities = [float(quality) for quality in QUALITY.findall(text)] or [0.5]
    if call.kind == "pair":
        lead = qualities[0] - qualities[-1] + chance.gauss(0, 0.05)
        names = re.findall(r'^  "(\w+)": "verdict"', text, re.M) or EQBENCH_PAIR_RUBRIC.weights
        seen = {name: lead + chance.gauss(0, 0.05) for name in names}
        verdicts = {
            n: (FIRST if z > 0 else SECOND) + "+" * min(int(abs(z) * 8) + 1, 5) for n, z in seen.items()
        }
        return json.dumps({"chain_of_thought_reasoning": "Weighed.", **verdicts})
    return rubric_reply(text, lambda: 20 * qualities[-1] + chance.gauss(0, 1))


FLAWS = re.compile(r"Meander|Weak|Tell-|Unsurprising|Amateur|Purple|Overwrought|Incongruent|Unearned|Forced")


def rubric_reply(request_text, merit):
    """Scores each `- Name` line of the request; `merit()` is on 0-20, and flaws get its opposite."""
    lines = []
    for name in dict.fromkeys(re.findall(r"^- ([^:\n]{3,45})$", request_text, re.M)):
        score = min(max(round(merit()), 0), 20)
        lines.append(f"{name}: {20 - score if FLAWS.match(name) else score}")
    return "[Analysis]\nRead closely.\n\n[Scores]\n" + "\n".join(lines)


class Provider:
    """Set `respond` to a function of a Call that returns a text, a Raw, a Stream, DROP, HANG, or None.

    None is the usual reply: plain JSON, or with `chunk` a stream of that many characters an event.
    """

    def __init__(self, latency=0.0, words=120, chunk=None):
        self.latency, self.words, self.chunk = latency, words, chunk
        self.catalogue = None  # the body of /models
        self.lookups = []
        self.respond = lambda call: None
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self._attempts = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        start = asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=2048, limit=2**20)
        self._server = asyncio.run_coroutine_threadsafe(start, self._loop).result()
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"

    def usual(self, call):
        return completion(simulated(call, self.words))

    def route(self, method, path, headers, content):
        """Answer a request that is neither a call nor the catalogue, or else give None."""

    def count(self, kind=None, model=None):
        return sum(kind in (None, call.kind) and model in (None, call.model) for call in list(self.calls))

    def forget(self):
        self.calls, self.most_in_flight = [], 0

    def close(self):
        async def end():
            self._server.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(end(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _serve(self, reader, writer):
        try:
            while await self._exchange(reader, writer):
                pass
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _exchange(self, reader, writer):
        start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        method, path, _ = start.split()
        content = await reader.readexactly(int(headers.get("content-length", 0)))
        if routed := self.route(method, path, headers, content):
            if routed is HANG:
                await reader.read()
            return isinstance(routed, Raw) and await _send(writer, routed)
        if method == "GET":
            self.lookups.append(Call({}, headers, path))
            return await _send(writer, Raw(200, self.catalogue) if self.catalogue else Raw(404))
        call = Call(json.loads(content), headers, path)
        call.attempt = self._attempts[call.identity] = self._attempts.get(call.identity, 0) + 1
        self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.respond(call)
            if reply is HANG:
                await reader.read()  # until the client gives up
            if reply is HANG or reply is DROP:
                return False
            if reply is None and self.chunk and call.body.get("stream"):
                reply = streamed(simulated(call, self.words), call.model, self.chunk, self.latency)
            if isinstance(reply, Stream):
                call.answered = await _stream(reader, writer, reply)
                return call.answered
            if not isinstance(reply, Raw):
                reply = self.usual(call) if reply is None else completion(reply)
            if reply.status == 200:
                await asyncio.sleep(self.latency)
        finally:
            self.in_flight -= 1
        await _send(writer, reply)
        call.answered = reply.status == 200
        return True


async def _send(writer, reply):
    body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
    sent = {"content-type": "application/json", **reply.headers, "content-length": len(body)}
    head = f"HTTP/1.1 {reply.status} X\r\n" + "".join(f"{name}: {value}\r\n" for name, value in sent.items())
    writer.write(head.encode() + b"\r\n" + body)
    await writer.drain()
    return True


async def _stream(reader, writer, stream):
    """Send each event as an HTTP chunk of its own, as real servers do, and say whether all were sent."""
    writer.write(b"HTTP/1.1 200 X\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
    started, due = time.monotonic(), []
    for number, event in enumerate(stream.events, 1):
        if event is HANG or event is DROP:
            writer.writelines(due)
            await (reader.read() if event is HANG else writer.drain())
            return False
        if isinstance(event, dict):
            named = f"event: {event['type']}\n" if "type" in event else ""
            event = f"{named}data: {json.dumps(event, ensure_ascii=False)}"
        content = f"{event}\n\n".encode()
        due.append(b"%x\r\n%s\r\n" % (len(content), content))
        if (wait := started + stream.seconds * number / len(stream.events) - time.monotonic()) > 0.01:
            writer.writelines(due)
            due = []
            await asyncio.sleep(wait)
    writer.writelines([*due, b"0\r\n\r\n"])
    await writer.drain()
    return True
