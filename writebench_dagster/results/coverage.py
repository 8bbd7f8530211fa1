"""How far a partition has got."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from writebench_dagster.providers.types import Model
from writebench_dagster.store.rows import StageRow

ANSWERED = ("ok", "cut_off", "refused", "empty")


@dataclass(frozen=True)
class Coverage:
    """Each expected row is in one of the first seven counts."""

    done: int = 0
    refused: int = 0  # answered, with no text
    absent: int = 0  # not to be had: a folder lacks the text, or the model is frozen
    given_up: int = 0
    rejected: int = 0
    failed: int = 0
    pending: int = 0
    cut_off: int = 0
    squeezed: int = 0  # of those, by a cap that the endpoint had lowered
    unreadable: int = 0  # replies, whether or not a later one was read
    calls: int = 0  # answers in hand that a new run need not pay for
    error: str | None = None
    is_tidy: bool = True  # false when the file needs a rewrite, which is free

    @property
    def expected(self) -> int:
        return (
            self.done
            + self.refused
            + self.absent
            + self.given_up
            + self.rejected
            + self.failed
            + self.pending
        )

    @property
    def is_settled(self) -> bool:
        """Whether another run would ask for nothing."""
        return not (self.pending or self.failed or self.rejected)


def coverage_of(rows: Sequence[StageRow | None], is_tidy: bool = True) -> Coverage:
    """Count a partition's rows. `rows` has an entry for each that is expected: None if it is not yet made."""
    made = [row for row in rows if row]
    counts = Counter(row.status for row in made)
    statuses = ("absent", "given_up", "rejected", "failed", "cut_off")
    return Coverage(
        done=counts["ok"] + counts["cut_off"],
        refused=counts["refused"] + counts["empty"],
        pending=len(rows) - len(made),
        squeezed=sum(map(may_be_retried, made)) - counts["given_up"],
        unreadable=sum(row.unreadable for row in made),
        calls=sum(row.calls - row.unreadable for row in made if row.status in ANSWERED),
        error=next((row.error for row in made if row.error), None),
        is_tidy=is_tidy,
        **{status: counts[status] for status in statuses},
    )


def needs_more_room(row: StageRow, called: Model) -> bool:
    """Say whether the row may have been spoilt by an output cap that has since been raised."""
    is_spoilt = row.status in ("cut_off", "given_up") and not called.config.frozen
    return is_spoilt and row.max_tokens_asked < called.max_tokens


def may_be_retried(row: StageRow) -> bool:
    """Say whether --retry-failed asks again: it was given up, or cut off by a cap that had been lowered."""
    return row.status == "given_up" or (row.status == "cut_off" and row.max_tokens < row.max_tokens_asked)


def is_final(row: StageRow, called: Model, retry_failed: bool) -> bool:
    """Say whether a stored row can be kept without asking again."""
    is_answered = row.status in (*ANSWERED, "given_up") and not (retry_failed and may_be_retried(row))
    return is_answered and not needs_more_room(row, called)
