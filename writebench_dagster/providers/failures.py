"""What each provider's errors and finish reasons mean."""

import math
import re
import time
from collections.abc import Collection, Mapping
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple

from writebench_dagster.providers.types import Failure, FailureKind
from writebench_dagster.providers.values import decoded, storable, table

Ending = Literal["whole", "cut_off", "overflowed", "refused", "broken"]

# By the start of a finish reason. Any other is whole: stop, end_turn, eos and so on.
_ENDINGS: dict[str, Ending] = {
    "length": "cut_off",  # OpenAI, and all who follow it
    "content_filter": "refused",
    "max_tokens": "cut_off",  # Anthropic, Gemini
    "model_context_window_exceeded": "overflowed",  # Anthropic
    "refusal": "refused",
    "pause_turn": "broken",
    "safety": "refused",  # Gemini
    "prohibited_content": "refused",
    "blocklist": "refused",
    "recitation": "refused",
    "spii": "refused",
    "malformed": "broken",
    "model_length": "overflowed",  # Mistral
    "error": "broken",  # Mistral, OpenRouter
    "insufficient_system_resource": "broken",  # DeepSeek
    "abort": "broken",  # vLLM, SGLang
    "sensitive": "refused",  # Z.ai
    "network_error": "broken",
    "guardrail_intervened": "refused",  # Bedrock
}


class _Rule(NamedTuple):
    statuses: Collection[int]
    pattern: str  # sought in the whole body, in lower case
    kind: FailureKind
    cause: str = ""
    wording: str = "{}"


_Meaning = tuple[FailureKind, str, str]
_ANY, _REQUEST, _SERVER = range(300, 600), range(400, 500), range(500, 600)
_NO_CREDIT: _Meaning = (
    "account",
    "no_credit",
    "the account has no credit ({}); add some, or raise its limit",
)
_WRONG_KEY: _Meaning = ("account", "wrong_key", "the API key was refused ({})")
_NOT_FOUND: _Meaning = (
    "model",
    "unknown_model",
    "the model was not found ({}); check its id and the provider's base_url",
)
_OVERFLOW: _Meaning = ("overflow", "", "the conversation overflows the model's context ({})")
_NO_CHAT = 'the model takes no chat ({}); for a base model, set api = "completions" on its provider'
PER_MINUTE = "tokens_per_minute"
MODERATION = "moderation"
OUT_OF_ROOM = "out_of_room"
QUEUE_FULL = "queue_full"
NO_TIER = "no_such_tier"

# The first that fits decides.
_RULES = (
    _Rule(_ANY, "openrouter_in_flight_budget", "busy"),
    _Rule(_ANY, r'content_policy_violation|"error_type": ?"refusal"', "rejected", MODERATION),  # OpenRouter
    _Rule((402,), "", *_NO_CREDIT),
    _Rule((400, 429), r"enqueued token|\btoken_limit_exceeded", "busy", QUEUE_FULL),  # OpenAI's batches
    _Rule((400, 403, 429), r"insufficient_quota|credit_balance_exhausted", *_NO_CREDIT),  # OpenAI
    _Rule((400, 403, 429), r"(spend|usage|billing|budget|hard)_limit_exceeded", *_NO_CREDIT),
    _Rule((400, 403, 429), r"credit balance is too low|api usage limits?", *_NO_CREDIT),  # Anthropic
    _Rule((400, 403, 429), r"spend(ing)?[ _](limit|cap)|billing_error", *_NO_CREDIT),
    _Rule((400, 403, 429), r"key limit exceeded|insufficient (credits|balance|funds)", *_NO_CREDIT),
    _Rule((400, 429), r"budget has been exceeded|budget_exceeded", *_NO_CREDIT),  # LiteLLM
    _Rule((401,), "", *_WRONG_KEY),
    _Rule((400, 403), r"invalid_api_key|api[ _]key (is )?(not valid|invalid)", *_WRONG_KEY),  # Gemini
    _Rule((400, 403), r"(incorrect|invalid) api key", *_WRONG_KEY),
    _Rule((413, 429), r"tokens per min|\btpm\b", "busy", PER_MINUTE),  # Groq, OpenAI
    _Rule(
        (429, 498, 503), r"capacity|overloaded|high demand|upstream|is loading|loading model", "overloaded"
    ),
    _Rule((529,), "", "overloaded"),  # Anthropic
    _Rule((429,), "", "busy"),
    _Rule((400,), r"output limit was reached|higher max_\w*tokens", "rejected", OUT_OF_ROOM),  # OpenAI
    _Rule((413,), "", *_OVERFLOW),
    _Rule((400, 422, 500), r"context[ _](length|size|window|limit)|(prompt|input) is too long", *_OVERFLOW),
    _Rule((400, 422, 500), r"exceeds the maximum number of tokens|too many (input )?tokens", *_OVERFLOW),
    _Rule((400, 422), r"tokens \+ `?max_new_tokens|max_model_len", *_OVERFLOW),  # TGI, Together, vLLM
    _Rule((408, 504, 524), "", "lost"),  # the model may have gone on writing behind the gateway
    _Rule((*_SERVER, 409, 425), "", "passing"),
    _Rule(
        _REQUEST, r"chat[ _]template|not a chat model|not support chat", "model", "unknown_model", _NO_CHAT
    ),
    _Rule((404, 405, 410), "", *_NOT_FOUND),
    _Rule(_ANY, r"model_not_found|not a valid model|(unknown|invalid|no such) model", *_NOT_FOUND),
    _Rule(_ANY, r"model\b.{0,120}(not found|not exist|decommissioned|no longer available)", *_NOT_FOUND),
    _Rule(_ANY, r"moderation|(input|prompt) was flagged|flagged_input", "rejected", MODERATION),
    _Rule(_ANY, r"content[ _](policy|filter|management)", "rejected", MODERATION),  # Azure, Anthropic
    _Rule((403,), "", "model", "wrong_key", "the API key may not use this model ({})"),
    _Rule(range(300, 400), "", "model", "unknown_model", "the address has moved ({}); correct base_url"),
)
# An error inside HTTP 200 has only its type or its code to say what status it stands for.
_STATUSES = {
    "authentication_error": 401,
    "billing_error": 402,
    "rate_limit_error": 429,
    "overloaded_error": 529,
    "timeout_error": 504,
}
_DELAY = re.compile(
    r'(?:retrydelay\\?": ?\\?"|(?:retry|try again) in )(?:(\d{1,4})m)?(\d{1,6}(?:\.\d+)?)(m?s)\b'
)


def ending_of(*finish_reasons: str) -> Ending:
    """Read the first of a reply's finish reasons that says it is not whole."""
    reasons = (reason.lower() for reason in finish_reasons)
    return next(
        (end for reason in reasons for start, end in _ENDINGS.items() if reason.startswith(start)), "whole"
    )


def status_within(error: object) -> int:
    code = table(error).get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _STATUSES.get(str(table(error).get("type")), 502)


def read_error(status: int, text: str, headers: Mapping[str, str], shown: int | None = None) -> Failure:
    body = decoded(text)
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in a list
    error = table(body).get("error") or body
    words = table(error).get("message") or (error if isinstance(error, str) else text)
    # OpenRouter's own message is only "Provider returned error".
    words = f"{words} {table(table(error).get('metadata')).get('raw') or ''}"
    words = " ".join(storable(words)[:2000].split())
    lower = text[:8000].lower()
    fits = (rule for rule in _RULES if status in rule.statuses and re.search(rule.pattern, lower))
    rule = next(fits, _Rule((), "", "rejected"))
    message = rule.wording.format(f"HTTP {shown or status}: {words or 'no message'}")
    return Failure(rule.kind, message, _delay(headers, lower), cause=rule.cause, words=words, status=status)


def _delay(headers: Mapping[str, str], body: str) -> float | None:
    """Find how many seconds the provider asks us to wait."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            if not (found := _DELAY.search(body)):
                return None
            seconds = 60 * int(found[1] or 0) + float(found[2]) / (1000 if found[3] == "ms" else 1)
    return max(seconds, 0) if math.isfinite(seconds) else None
