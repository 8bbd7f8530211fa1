"""Lists, counts, figures, sums and times, as they stand in a sentence."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any


def listed(names: Iterable[str], most: int = 6) -> str:
    items = list(names)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: Any, digits: int = 1) -> str:
    if value is None:
        return "-"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return (
        f"${amount:,.2f}"
        if amount == 0 or round(amount, 4) >= 0.1
        else f"${amount:.4f}"
        if amount >= 5e-5
        else "<$0.0001"
    )


def may_be_billed(usd: float) -> str:
    """Say what comes of calls that were given up in flight."""
    cost = f", for up to {dollars(usd)}" if usd else ""
    return f"The provider may bill them all the same{cost}, and the next run asks again."


def moment(seconds: float) -> str:
    """Write a time as ISO 8601, in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
