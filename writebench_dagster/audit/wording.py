"""Pieces of the sentences that close an audit or a calibration."""

from collections.abc import Mapping
from typing import Any


def ends(row: Mapping[str, Any], name: str) -> tuple[float | None, float | None]:
    prefix = f"{name}_" if f"{name}_low" in row else ""
    return row.get(f"{prefix}low"), row.get(f"{prefix}high")


def is_clear(row: Mapping[str, Any], name: str, neutral: float = 0) -> bool:
    """Whether the figure's interval leaves out the neutral value."""
    low, high = ends(row, name)
    return low is not None and high is not None and not low <= neutral <= high


def with_interval(row: Mapping[str, Any], name: str, form: str = "+.2f", unit: str = "") -> str:
    low, high = ends(row, name)
    figure = f"{row[name]:{form}}{unit}"
    return figure if low is None or high is None else f"{figure} ({low:{form}} to {high:{form}})"
