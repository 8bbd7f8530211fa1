"""The JSON in a model's reply."""

import json
import re
from typing import Any

import json_repair

_LONGEST_REPAIR = 40_000  # characters; repairing is slow on long garbage


def json_values(text: str) -> list[Any]:
    """The JSON objects in a reply, in order, with the slips that models make repaired."""
    start = text.find("{")
    if start < 0:
        return []
    body = text[start : text.rfind("}") + 1]
    try:
        return [json.loads(body, strict=False)]
    except (ValueError, RecursionError):
        pass
    # Repair would merge a quoted object with the judge's own, so each top-level block is repaired alone.
    blocks = re.split(r"(?<=\})[^{}\",\n]*+\n[^{}]*+(?=^\{)", body[-_LONGEST_REPAIR:], flags=re.M)
    try:
        return [json_repair.loads(block) for block in blocks]
    except (ValueError, RecursionError):
        return []
