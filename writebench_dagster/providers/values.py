"""Read JSON from an endpoint, which may hold anything anywhere."""

import json
from typing import Any

Json = dict[str, Any]


def storable(text: str) -> str:
    """Remove NULs and lone surrogates, which Postgres and Parquet refuse."""
    return text.replace("\x00", "").encode("utf-8", "replace").decode()


def decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[Json]:
    return [table(item) for item in value] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def amount(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and 0 <= value < 1e8 else None


def text_of(content: Any) -> str:
    """Join the text of a message, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(string(part.get("text")) for part in tables(content) if part.get("type") == "text")
