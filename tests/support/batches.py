"""The simulated provider, with the batch APIs of OpenAI, Anthropic and OpenRouter, and flex.

Bodies are checked against the types of the first two's SDKs.
"""

import json
import random
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes
from urllib.parse import parse_qs, urlsplit

from anthropic.types import messages as claude
from openai import types as gpt

from tests.support.hosted import checked, message
from tests.support.provider import Call, Provider, Raw, completion, error, simulated

SHAPES = ("openai", "anthropic", "openrouter")
PRICE = {"input": 10.0, "output": 20.0}
CALL_USD = (100 * 10 + 200 * 20) / 1e6  # of every reply, at the full price
EXPIRED, MISSING = object(), object()


@dataclass
class RemoteBatch:
    id: str
    requests: dict  # bodies, by custom id
    asked: dict  # the rest of what created it
    created: int = field(default_factory=lambda: int(time.time()))
    ending: str = ""
    error: str = ""
    results: dict = field(default_factory=dict)  # a Raw or EXPIRED, by custom id


class BatchProvider(Provider):
    """A batch ends when it is asked after, unless `holds`; then `finish` ends it.

    `respond` also answers a batch's requests, and may give EXPIRED or MISSING. `before` and `after` get the
    name of each step, before and after it takes effect, and may give a response in place of the usual one.
    """

    def __init__(self, shape):
        super().__init__()
        self.shape, self.holds, self.page = shape, False, 100
        self.batches, self.files = {}, {}
        self.submitted, self.billed = [], []  # a Call for each request of a batch
        self.before = self.after = lambda step: None

    def endpoint(self, **keys):
        return {"dialect": self.shape, "catalogue": False, "tier": "batch", **keys}

    def repeats(self):
        """Count the requests that were billed more than once, in a batch or as a call."""
        paid = [*self.billed, *(call for call in self.calls if call.answered)]
        return sum(count - 1 for count in Counter(call.identity for call in paid).values())

    def running(self):
        return [batch for batch in self.batches.values() if not batch.ending]

    def finish(self, batch=None, ending="completed", error=""):
        for each in [batch] if batch else self.running():
            order = list(each.requests.items())
            random.Random(each.id).shuffle(order)
            results = {} if error else {name: self._result(body) for name, body in order}
            each.results = {name: result for name, result in results.items() if result is not MISSING}
            each.ending, each.error = ending, error

    def usual(self, call, tier=None):
        text, flex = simulated(call, self.words), call.body.get("service_tier")
        if self.shape == "anthropic":
            return Raw(200, message(text, call.model, input_tokens=100, service_tier=tier or "standard"))
        about = {"id": "c", "object": "chat.completion", "created": 1, "model": call.model}
        usage = {"prompt_tokens": 100, "completion_tokens": 200, "total_tokens": 300}
        choice = {"index": 0, "logprobs": None, "native_finish_reason": "stop"}
        choice["message"] = {"role": "assistant", "content": text, "refusal": None}
        return completion(text, usage=usage, about=about | {"service_tier": flex or "default"}, **choice)

    def _result(self, body):
        call = Call(body, {})
        call.attempt = sum(each.identity == call.identity for each in self.submitted)
        reply = self.respond(call) or self.usual(call, "batch")
        if isinstance(reply, str):
            is_native = self.shape == "anthropic"
            reply = Raw(200, message(reply, call.model, input_tokens=100)) if is_native else completion(reply)
        if isinstance(reply, Raw) and reply.status == 200:
            self.billed.append(call)
        return reply

    def route(self, method, path, headers, content):
        url, batches = urlsplit(path), "/v1/messages/batches" if self.shape == "anthropic" else "/v1/batches"
        routes = {
            "upload": ("POST /v1/files", lambda: self._upload(headers, content)),
            "create": (f"POST {batches}", lambda: self._create(json.loads(content))),
            "list": (f"GET {batches}", lambda: self._list(parse_qs(url.query))),
            "retrieve": (rf"GET {batches}/(\w+)", self._retrieve),
            "cancel": (rf"POST {batches}/(\w+)/cancel", self._cancel),
            "results": (rf"GET (?:{batches}/(\w+)/results|/v1/files/(\w+)-(\w+)/content)", self._lines),
        }
        for step, (pattern, answer) in routes.items():
            if found := re.fullmatch(pattern, f"{method} {url.path}"):
                if early := self.before(step):
                    return early
                names = list(filter(None, found.groups()))
                if names and names[0] not in self.batches:
                    return error(404, "No such batch")
                reply = answer(*names)
                return self.after(step) or (reply if isinstance(reply, Raw) else Raw(200, reply))
        return None

    def _upload(self, headers, content):
        form = message_from_bytes(f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + content)
        parts = {
            p.get_param("name", header="content-disposition"): p.get_payload(decode=True) for p in form.walk()
        }
        assert parts["purpose"] == b"batch"
        self.files[name := f"file-{len(self.files)}"] = list(map(json.loads, parts["file"].splitlines()))
        about = {"bytes": 1, "created_at": 1, "filename": "f", "object": "file", "status": "processed"}
        return checked(gpt.FileObject, id=name, purpose="batch", **about)

    def _create(self, asked):
        if self.shape == "openrouter":
            assert list(asked)[:2] == ["endpoint", "model"] and list(asked)[-1] == "requests"
        lines = self.files[asked["input_file_id"]] if self.shape == "openai" else asked.pop("requests")
        requests = {
            line["custom_id"]: line["params" if self.shape == "anthropic" else "body"] for line in lines
        }
        assert len(requests) == len(lines) and all(re.fullmatch(r"[\w-]{1,64}", name) for name in requests)
        assert len({body["model"] for body in requests.values()}) == 1
        assert not any({"stream", "service_tier"} & body.keys() for body in requests.values())
        self.submitted += [Call(body, {}) for body in requests.values()]
        return self.described(self.add(requests, asked))

    def add(self, requests, asked):
        batch = RemoteBatch(f"batch_{random.getrandbits(48):x}", requests, asked)
        self.batches[batch.id] = batch
        return batch

    def _list(self, query):
        names = list(self.batches)[::-1]
        after = query.get("after_id" if self.shape == "anthropic" else "after")
        names = names[names.index(after[0]) + 1 :] if after else names
        shown = names[: min(int(query["limit"][0]), self.page)]
        if not self.holds:
            self.finish()
        ends = {"first_id": shown[0], "last_id": shown[-1]} if shown else {"first_id": None, "last_id": None}
        data = [self.described(self.batches[name], is_listed=True) for name in shown]
        return {"object": "list", "data": data, "has_more": len(names) > len(shown), **ends}

    def _retrieve(self, name):
        if not (self.holds or self.batches[name].ending):
            self.finish(self.batches[name])
        return self.described(self.batches[name])

    def _cancel(self, name):
        self.batches[name].ending = "cancelled"
        return self.described(self.batches[name])

    def _lines(self, name, kind=None):
        results = self.batches[name].results.items()
        if self.shape == "anthropic":
            lines = [_message_line(*each) for each in results]
        else:
            lines = [_line(*each) for each in results if _succeeded(each[1]) == (kind == "output")]
        return Raw(200, "".join(f"{json.dumps(line)}\n" for line in lines), {"content-type": "text/plain"})

    def described(self, batch, is_listed=False):
        size, good = len(batch.requests), sum(map(_succeeded, batch.results.values()))
        bad = size - good if batch.ending else 0
        if self.shape == "anthropic":
            made = datetime.fromtimestamp(batch.created, UTC).isoformat()
            counts = {"processing": size - good - bad, "succeeded": good, "errored": bad}
            return checked(
                claude.MessageBatch,
                **{"id": batch.id, "type": "message_batch", "created_at": made, "expires_at": made},
                processing_status="ended" if batch.ending else "in_progress",
                request_counts=counts | {"canceled": 0, "expired": 0},
                results_url=f"{self.url}/messages/batches/{batch.id}/results" if batch.ending else None,
            )
        about = {"id": batch.id, "object": "batch", "created_at": batch.created, "completion_window": "24h"}
        about |= {"status": batch.ending or "in_progress"}
        about |= {"request_counts": {"total": size, "completed": good, "failed": bad}}
        if self.shape == "openai":
            files = {
                "output_file_id": good and "output",
                "error_file_id": len(batch.results) > good and "error",
            }
            about |= {name: f"{batch.id}-{kind}" for name, kind in files.items() if kind}
            about |= {"errors": {"data": [{"message": batch.error}]}} if batch.error else {}
            return checked(gpt.Batch, **about | batch.asked)
        usage = {"prompt_tokens": 100 * good, "completion_tokens": 200 * good, "total_tokens": 300 * good}
        return about | {
            **{name: batch.asked[name] for name in ("endpoint", "model")},
            **dict.fromkeys(("expires_at", "finalized_at", "provider")),
            "error": {"message": batch.error} if batch.error else None,
            "usage": usage | {"cost": good * CALL_USD / 2} if batch.ending else None,
            "results": [_line(*each) for each in batch.results.items()]
            if batch.ending and not is_listed
            else None,
        }


def _succeeded(result):
    return result is not EXPIRED and result.status == 200


def _line(name, result):
    if result is EXPIRED:
        fault = {"code": "batch_expired", "type": "batch_expired", "message": "It expired.", "param": None}
        return {"id": "r", "custom_id": name, "response": None, "error": fault}
    response = {"status_code": result.status, "request_id": "r", "body": result.body}
    return {"id": "r", "custom_id": name, "response": response, "error": None}


def _message_line(name, result):
    if result is EXPIRED:
        outcome = {"type": "expired"}
    elif result.status == 200:
        outcome = {"type": "succeeded", "message": result.body}
    else:
        kind = "invalid_request_error" if result.status == 400 else "api_error"
        fault = {"type": kind, "message": result.body["error"]["message"]}
        outcome = {"type": "errored", "error": {"type": "error", "error": fault}}
    return checked(claude.MessageBatchIndividualResponse, custom_id=name, result=outcome)
