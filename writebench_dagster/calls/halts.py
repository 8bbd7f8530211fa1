"""Which calls are no longer being made, and why."""

from dataclasses import dataclass

from writebench_dagster.providers.types import Failure, Model

_EVERYONE = ("", "")


@dataclass(frozen=True)
class Halt:
    cause: str  # wrong_key, no_credit, budget, unknown_model, unknown_price, failed_calls, ...
    message: str


class Halts:
    """The first halt of a model, a provider or everyone is the one that is kept."""

    def __init__(self) -> None:
        self._active: dict[tuple[str, str], Halt] = {}  # by provider and model key; "" is all of them
        self._lifted: dict[tuple[str, str], Halt] = {}
        self._noted: dict[object, Halt] = {}

    @property
    def causes(self) -> list[Halt]:
        return list(dict.fromkeys([*self._lifted.values(), *self._active.values(), *self._noted.values()]))

    def covers(self, model: Model) -> bool:
        provider = model.config.provider
        return any(who in self._active for who in (_EVERYONE, (provider, ""), (provider, model.key)))

    def stop_all(self, cause: str, message: str) -> None:
        self._active.setdefault(_EVERYONE, Halt(cause, message))

    def stop_provider(self, model: Model, cause: str, message: str) -> None:
        self._active.setdefault((model.config.provider, ""), Halt(cause, message))

    def stop_model(self, model: Model, cause: str, message: str) -> None:
        self._active.setdefault((model.config.provider, model.key), Halt(cause, message))

    def stop_for(self, model: Model, failure: Failure, error: str) -> None:
        """Stop whoever a failure that no retry can mend is about."""
        provider = model.config.provider
        if failure.kind == "model":
            self.stop_model(model, failure.cause, f"{model.name}: {error}.")
        elif failure.kind == "account":
            variable = (model.endpoint and model.endpoint.api_key_env) or "its api_key_env"
            fix = f" Check {variable}." if failure.cause == "wrong_key" else ""
            self.stop_provider(model, failure.cause, f"{provider}: {error}.{fix}")
        else:
            wait = f"asks for a wait of {failure.retry_after:.0f} s ({error}). Run again after that."
            self.stop_model(model, "rate_limit", f"{model.name} {wait}")  # limits are by model

    def note(self, about: object, cause: str, message: str) -> None:
        """Report calls that are being held back by other means."""
        self._noted.setdefault(about, Halt(cause, message))

    def lift(self, cause: str) -> None:
        """Let the calls that this cause stopped go on. It is still reported."""
        for who in [who for who, halt in self._active.items() if halt.cause == cause]:
            self._lifted[who] = self._active.pop(who)
