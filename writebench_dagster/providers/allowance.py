"""What an endpoint takes for one model, as learnt from its refusals, and the request that follows."""

import re
from collections.abc import Set
from dataclasses import dataclass

from writebench_dagster.providers.caps import CAP_FIELD, cap_within_context, model_cap
from writebench_dagster.providers.failures import NO_TIER, PER_MINUTE
from writebench_dagster.providers.quirks import SAMPLING, lacking
from writebench_dagster.providers.tiers import no_such_tier
from writebench_dagster.providers.types import NO_MORE_ROOM, Failure, Model, Request
from writebench_dagster.providers.values import Json
from writebench_dagster.providers.wire.base import WireFormat

SMALLEST_CAP = 512  # with less room than this, a draft is missing rather than cut off
FEWEST_LOGPROBS = 5
MOST_REFUSALS = 30  # of one request, each met by a change to it
# What an endpoint may refuse besides a field.
_CACHE_MARK, _STREAM, _PLAIN, _FLEX = "a cache mark", "a stream", "a plain reply", "flex"
_UNSUPPORTED = re.compile(r"unsupported|not supported|unknown|unrecognized|not permitted|unexpected|instead")
_ABOUT_EFFORT = re.compile(r"thinking|reasoning|effort|output_config")
_ABOUT_FLEX = re.compile(r"service[ _]tier|\bflex\b")
_ABOUT_STREAM = re.compile(r"\bstream(ing)?\b")


@dataclass(frozen=True)
class Attempt:
    """One spelling of a request."""

    settings: Json
    conversation: Json
    stream_fields: Json
    dropped: tuple[str, ...]
    cap: int
    effort_form: int
    top_logprobs: int
    refused: frozenset[str]  # when it was made
    is_flex: bool = False

    @property
    def body(self) -> Json:
        tier = {"service_tier": "flex"} if self.is_flex else {}
        return self.settings | self.stream_fields | tier | self.conversation

    def to_json(self) -> Json:
        return vars(self) | {"refused": sorted(self.refused)}

    @classmethod
    def from_json(cls, stored: Json) -> "Attempt":
        read: Json = {"dropped": tuple(stored["dropped"]), "refused": frozenset(stored["refused"])}
        return cls(**stored | read)


class Allowance:
    """Many calls are in flight at once, so each refusal is weighed against the attempt that met it."""

    def __init__(self, model: Model, wire: WireFormat, unlisted: Set[str]) -> None:
        """`unlisted` are the settings that the provider's catalogue says the model lacks."""
        assert model.endpoint
        self._model, self._wire = model, wire
        self._refused = {*lacking(model), *wire.lacks, *unlisted}
        self._prefers_stream = model.endpoint.stream
        self._effort_form, self._top_logprobs = 0, 20
        self.cap = model.max_tokens

    @property
    def lessons(self) -> Json:
        """What it has learnt, for another process to `recall`. In batches, each refusal costs a wait."""
        counts = {"effort_form": self._effort_form, "top_logprobs": self._top_logprobs, "cap": self.cap}
        return counts | {"refused": sorted(self._refused)}

    def recall(self, lessons: Json) -> None:
        self._refused.update(lessons["refused"])
        self._effort_form = max(self._effort_form, lessons["effort_form"])
        self._top_logprobs = min(self._top_logprobs, lessons["top_logprobs"] or self._top_logprobs)
        self.cap = min(self.cap, lessons["cap"])

    def attempt(self, request: Request, cap: int) -> Attempt:
        model, wire, refused = self._model, self._wire, frozenset(self._refused)
        cap_field = wire.cap_field(model)
        if cap_field in refused:
            cap_field = "max_tokens" if cap_field != "max_tokens" else "max_completion_tokens"
        settings: Json = {"model": model.config.id, cap_field: cap}
        settings |= {
            name: model.settings[name] for name in ("temperature", "min_p") if name in model.settings
        }
        effort, is_as_asked = self._effort_forms(cap)[self._effort_form]
        settings |= effort | (wire.logprobs(self._top_logprobs) if request.logprobs else {})
        settings |= model.config.extra_body
        dropped = [name for name in settings if name in refused and name != cap_field]
        prefers_stream = self._prefers_stream and not request.logprobs and _STREAM not in refused
        streams = request.tier != "batch" and (_PLAIN in refused or prefers_stream)
        return Attempt(
            {name: value for name, value in settings.items() if name not in dropped},
            wire.conversation(request, _CACHE_MARK not in refused),
            {name: value for name, value in wire.stream_fields.items() if streams and name not in refused},
            (*dropped, *(() if is_as_asked else ("effort",))),
            cap,
            self._effort_form,
            self._top_logprobs if request.logprobs else 0,
            refused,
            request.tier == "flex" and (request.insists_on_tier or _FLEX not in refused),
        )

    def next_cap(self, request: Request, attempt: Attempt, failure: Failure, body: str) -> int:
        """Learn from a refusal, and give the cap to try again with. Raises it if nothing would help."""
        cap = None
        if (
            attempt.is_flex
            and failure.kind in ("rejected", "model")
            and _ABOUT_FLEX.search(body[:8000].lower())
        ):
            if request.insists_on_tier:
                raise Failure("model", no_such_tier(request.model, "flex", failure.words)[:-1], cause=NO_TIER)
            self._refused.add(_FLEX)
            return attempt.cap
        if failure.kind == "rejected" and self._learn(attempt, body[:8000].lower()):
            return attempt.cap
        if failure.kind == "overflow" or failure.cause == PER_MINUTE:
            cap = self._room(request, attempt, failure)
        elif failure.kind == "rejected" and CAP_FIELD.search(failure.words):
            cap = model_cap(failure.words, attempt.cap)
            self.cap = min(self.cap, max(cap, SMALLEST_CAP))
        if cap is None or cap < min(SMALLEST_CAP, attempt.cap):
            raise failure
        if cap <= request.cut_at:
            raise Failure("rejected", "there is no more room than before", cause=NO_MORE_ROOM)
        return cap

    def prefer_plain(self) -> None:
        """Ask for plain replies from now on: this server's streams leave out their cost or their ending."""
        self._prefers_stream = False

    def _room(self, request: Request, attempt: Attempt, failure: Failure) -> int | None:
        if failure.cause == PER_MINUTE and not re.search("too large|reduce", failure.words):
            return None  # it fits the limit, though not what is left of this minute's
        guess = sum(len(message.content.encode()) for message in request.conversation) // 3
        room = cap_within_context(failure.words, attempt.cap, guess)
        if failure.cause == PER_MINUTE and (room or 0) < SMALLEST_CAP:
            raise Failure(
                "rejected", f"the request is above the account's rate limit ({failure}); raise that"
            )
        return room

    def _learn(self, attempt: Attempt, error: str) -> bool:
        """Give up what an error names, if the call can do without it, and say whether it named anything."""
        if named := _turned_down(attempt, error) - attempt.refused:
            self._refused |= named
            return True
        if attempt.top_logprobs > FEWEST_LOGPROBS and "logprobs" in error:
            numbers = map(int, re.findall(r"\b\d\d?\b", error))
            stated = max((n for n in numbers if 1 < n < attempt.top_logprobs), default=FEWEST_LOGPROBS)
            self._top_logprobs = min(self._top_logprobs, stated)
            return True
        if _ABOUT_STREAM.search(error):
            self._refused.add(_STREAM if attempt.stream_fields else _PLAIN)
            if not {_STREAM, _PLAIN} <= self._refused:
                return True
        if _ABOUT_EFFORT.search(error) and attempt.effort_form + 1 < len(self._effort_forms(attempt.cap)):
            self._effort_form = max(self._effort_form, attempt.effort_form + 1)
            return True
        return False

    def _effort_forms(self, cap: int) -> list[tuple[Json, bool]]:
        """List the fields that may stand for the entry's effort, each with whether it is that effort."""
        model, effort = self._model, self._model.config.effort
        if effort is None:
            return [({}, True)]
        # Some models cannot stop thinking. They then think as little as they can.
        least = self._wire.effort(model, "low", cap)[:1] if effort == "none" else []
        forms = [(form, True) for form in self._wire.effort(model, effort, cap)]
        return [*forms, *((form, False) for form in least)] or [({}, False)]


def _turned_down(attempt: Attempt, error: str) -> set[str]:
    """Find the fields that an error names and that the call can do without."""
    optional = [*(name for name in SAMPLING if name in attempt.settings), *attempt.stream_fields]
    named = {name for name in optional if name != "stream" and re.search(rf"\b{name}\b", error)}
    if "cache_control" in error or "prompt_cache_" in error:
        named.add(_CACHE_MARK)
    if named or not _UNSUPPORTED.search(error):
        return named
    if CAP_FIELD.search(error):
        return {name for name in attempt.settings if CAP_FIELD.fullmatch(name) and name in error}
    # Some servers do not say what they mind. These are the fields of ours that the fewest take.
    is_vague = not (_ABOUT_EFFORT.search(error) or _ABOUT_STREAM.search(error) or "logprobs" in error)
    return set([name for name in ("min_p", "stream_options") if name in optional and is_vague][:1])
