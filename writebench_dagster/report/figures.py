"""Numbers, dates and keys, as a reader sees them."""

import json
import math
import textwrap
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from writebench_dagster.records import Prompt
from writebench_dagster.text.wording import dollars

MISSING = "–"


def figure(value: Any, digits: int = 1) -> str:
    if value is None:
        return MISSING
    if isinstance(value, float):
        return f"{value:z,.{digits}f}".replace("-", "−")
    return f"{value:,}" if isinstance(value, int) else str(value)


def brief(value: float | None) -> str:
    """With no more decimals than it needs."""
    if value is None:
        return MISSING
    return figure(float(value), 1 if abs(value) >= 10 else 2).rstrip("0").rstrip(".")


def signed(value: float | None, digits: int = 1) -> str:
    return MISSING if value is None else f"{value:+z,.{digits}f}".replace("-", "−")


def percent(share: float | None, digits: int = 0) -> str:
    return MISSING if share is None else f"{share:.{digits}%}"


def price(amount: float | None) -> str:
    """With two digits that count, however small it is, so that cheap models can be told apart."""
    if not amount or amount >= 0.1:
        return dollars(amount)
    return f"${amount:.{1 - math.floor(math.log10(amount))}f}"


def prompt_title(prompt: Prompt) -> str:
    return prompt.title or f"{prompt.id}: {textwrap.shorten(prompt.text, 56, placeholder='…')}"


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_heading(key: str) -> str:
    return key.replace("_", " ").capitalize()


def day(moment: str) -> str:
    when = datetime.fromisoformat(moment)
    return f"{when.day} {when:%B %Y}"


def settings(sent: Mapping[str, Any]) -> str:
    shown = (
        f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in sent.items() if name != "model"
    )
    return ", ".join(shown) or MISSING
