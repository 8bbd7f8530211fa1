"""Read a chat completion, and tell what an error means."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from writebench_dagster.providers.types import Failure, Reply, Served, Usage
from writebench_dagster.records import Answer

_THOUGHT = "(?:think|thinking|reasoning|thought)"
_OPENS, _CLOSES = re.compile(f"<{_THOUGHT}>", re.I), re.compile(f"</{_THOUGHT}>", re.I)
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(?<!rate)(?<!context)_limit_exceeded"
    r"|credit balance is too low|insufficient (credits|balance|funds)"
)
_WRONG_KEY = re.compile(r"invalid_api_key|api[ _]key (is )?(not valid|invalid)|(incorrect|invalid) api key")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|not a valid model|(unknown|invalid|no such) model|model\b.{0,120}(not found|not exist)"
)
_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|exceeds the maximum number of tokens"
    r"|too many (input )?tokens|input is too long"
)
_MODERATED = re.compile(
    r"moderation|(input|prompt) was flagged|flagged_input|content[ _](policy|filter|management)"
)


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which Postgres and Parquet refuse."""
    return text.replace("\x00", "").encode("utf-8", "replace").decode()


def without_reasoning(text: str) -> tuple[str, bool]:
    """The text outside thinking tags, and whether a thought was left unfinished."""
    closed, opened = _CLOSES.search(text), _OPENS.search(text)
    # Some chat templates supply the opening tag themselves.
    at = closed.end() if closed and not (opened and opened.start() < closed.start()) else 0
    kept = []
    while opened := _OPENS.search(text, at):
        kept.append(text[at : opened.start()])
        if not (closed := _CLOSES.search(text, opened.end())):
            return "".join(kept).strip(), True
        at = closed.end()
    return "".join([*kept, text[at:]]).strip(), False


def read_completion(text: str, headers: Mapping[str, str]) -> Reply:
    """Read the body of an HTTP 200, which may hold anything."""
    body = _decoded(text)
    if not isinstance(body, dict):
        what = "an empty body" if not text.strip() else f"no JSON ({text.strip()[:80]!r})"
        raise Failure("passing", f"HTTP 200 with {what}; check that base_url is an OpenAI-compatible API")
    usage, cost = _usage(body.get("usage"))
    choices = body.get("choices")
    choice = _table(choices[0] if isinstance(choices, list) and choices else None)
    message, finish = _table(choice.get("message")), str(choice.get("finish_reason") or "")
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(str(p.get("text") or "") for p in map(_table, content) if p.get("type") == "text")
    said, unfinished = without_reasoning(storable(content) if isinstance(content, str) else "")
    refused = finish.startswith(("content_filter", "refusal")) or bool(message.get("refusal"))
    cut_off = unfinished or finish.lower() in ("length", "max_tokens")
    if refused and message.get("refusal"):
        said = storable(str(message["refusal"]))
    reply = Reply(
        Answer(said, cut_off, refused, _logprobs(choice)),
        usage,
        cost,
        response=storable(text),
        served=Served(str(body.get("model") or "")),
    )
    billed = reply if cost or (usage and usage.output_tokens) else None
    if (error := body.get("error") or choice.get("error")) or finish == "error":
        code = _table(error).get("code")
        status = code if isinstance(code, int) and code in (401, 402, 429) else 502
        failure = read_error(status, json.dumps({"error": error or "the generation failed"}), headers, 200)
        failure.billed = billed
        raise failure
    if not (said or cut_off or refused or billed):
        raise Failure("passing", "HTTP 200 with no content")
    return reply


def read_error(status: int, text: str, headers: Mapping[str, str], shown: int | None = None) -> Failure:
    body = _decoded(text)
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in a list
    error = _table(body).get("error") or body
    words = _table(error).get("message") or (error if isinstance(error, str) else text)
    said = f"HTTP {shown or status}: {' '.join(storable(str(words))[:2000].split()) or 'no message'}"
    lower, wait = text[:8000].lower(), _retry_after(headers)
    if "openrouter_in_flight_budget" in lower:
        return Failure("busy", said, wait)
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(lower)):
        return Failure("account", f"the account has no credit ({said}); add some", cause="no_credit")
    if status == 401 or (status in (400, 403) and _WRONG_KEY.search(lower)):
        return Failure("account", f"the API key was refused ({said})", cause="wrong_key")
    if status == 429:
        return Failure("busy", said, wait)
    if status == 413 or (_OVERFLOW.search(lower) and status in (400, 422, 500)):
        return Failure("overflow", f"the conversation overflows the model's context ({said})")
    if status in (408, 409, 425) or status >= 500:
        return Failure("passing", said, wait)
    if status in (404, 405, 410) or _UNKNOWN_MODEL.search(lower):
        fix = "check its id and the provider's base_url"
        return Failure("model", f"the model was not found ({said}); {fix}", cause="unknown_model")
    if _MODERATED.search(lower):
        return Failure("rejected", said, cause="moderation")
    if status == 403:
        return Failure("model", f"the API key may not use this model ({said})", cause="wrong_key")
    return Failure("rejected", said)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _amount(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and 0 <= value < 1e8 else None


def _usage(value: Any) -> tuple[Usage | None, float | None]:
    usage = _table(value)
    cost = _amount(usage.get("cost"))
    if cost is not None and usage.get("is_byok"):  # then `cost` is only OpenRouter's fee
        cost += _amount(_table(usage.get("cost_details")).get("upstream_inference_cost")) or 0
    read, written = _amount(usage.get("prompt_tokens")), _amount(usage.get("completion_tokens"))
    total = _amount(usage.get("total_tokens"))
    if read is None or (written is None and total is None):
        return None, cost
    details = _table(usage.get("prompt_tokens_details"))
    cached = min(_amount(details.get("cached_tokens")) or 0, read)
    stored = min(_amount(details.get("cache_write_tokens")) or 0, read - cached)
    # Gemini counts its thinking only in the total.
    return Usage(int(read), int(max(written or 0, (total or 0) - read)), int(cached), int(stored)), cost


def _logprobs(choice: dict[str, Any]) -> tuple[tuple[tuple[str, float], ...], ...]:
    tokens = _table(choice.get("logprobs")).get("content")
    found = []
    for token in map(_table, tokens[:256] if isinstance(tokens, list) else []):
        top = token.get("top_logprobs")
        likeliest = map(_table, top if isinstance(top, list) and top else [token])
        found.append(
            tuple(
                (storable(str(entry.get("token"))), float(entry["logprob"]))
                for entry in likeliest
                if isinstance(entry.get("logprob"), int | float) and math.isfinite(entry["logprob"])
            )
        )
    return tuple(found)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
