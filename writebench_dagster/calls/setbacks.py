"""A call that came back from its batch with no reply and no bill, kept for whoever asks for it next."""

from dataclasses import dataclass

from writebench_dagster.providers.allowance import Attempt
from writebench_dagster.providers.types import Failure, FailureKind
from writebench_dagster.providers.values import Json


@dataclass(frozen=True)
class Setback:
    kind: FailureKind
    message: str
    cause: str
    words: str
    response: str
    attempt: Json  # without its conversation
    batch_size: int
    failures: int  # before this one
    refusals: int
    is_squeezed: bool
    given_up_by: str | None = None  # the scope of the launch that will not try it again

    @property
    def failure(self) -> Failure:
        return Failure(self.kind, self.message, cause=self.cause, words=self.words)

    @property
    def refused_attempt(self) -> Attempt:
        return Attempt.from_json(self.attempt)
