"""The default ids and the retirement dates in data/models.toml."""

import tomllib
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

from writebench_dagster.readers.bundled import DATA

FILE = DATA / "models.toml"


@cache
def known_models() -> dict[str, Any]:
    return tomllib.loads(FILE.read_text(encoding="utf-8"))


def last_day(model_id: str, retirements: Mapping[str, date] | None = None) -> date | None:
    """Look up when a model's maker retires it, by the maker's id or by OpenRouter's."""
    name = model_id.rpartition("/")[2].partition(":")[0]
    retirements = retirements or known_models()["retirements"]
    return retirements.get(name) or retirements.get(name.replace(".", "-"))
