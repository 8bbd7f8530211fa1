"""Check the default ids in data/models.toml against published retirement dates and the price library.

    python scripts/check_models.py model_prices_and_context_window.json [--update]

The file is LiteLLM's table of models, from the top of its repository. The exit status is 1 if a default
is unpriced, or ends within four months. --update also writes the table's dates into data/models.toml.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import tomlkit

from writebench_dagster.config.known_models import FILE, known_models, last_day
from writebench_dagster.config.load import BUILT_IN_PROVIDERS
from writebench_dagster.config.schema import ModelConfig, ProviderConfig
from writebench_dagster.providers.prices import has_price
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Sampling

MAKERS = ("openai", "anthropic", "gemini", "deepseek", "mistral", "xai")  # a cloud keeps dates of its own
NOTICE = timedelta(days=120)
_SNAPSHOT = re.compile(r"(.+)-20\d\d-?\d\d-?\d\d")


def published_dates(table: Mapping[str, Any]) -> dict[str, date]:
    """Find the makers' dates by id. An alias with none of its own ends with its last snapshot."""
    days: dict[str, date | None] = {}
    for name, about in table.items():
        is_text = about.get("mode") in ("chat", "responses") and not name.startswith("ft:")
        if about.get("litellm_provider") in MAKERS and is_text:
            day = about.get("deprecation_date")
            days[name.rpartition("/")[2]] = date.fromisoformat(day) if day else None
    snapshots: dict[str, list[date | None]] = defaultdict(list)
    for name, day in days.items():
        if found := _SNAPSHOT.fullmatch(name):
            snapshots[found[1]].append(day)
    aliases = {name: max(filter(None, each)) for name, each in snapshots.items() if all(each)}
    return aliases | {name: day for name, day in days.items() if day}


def default_models() -> Iterator[tuple[str, str]]:
    known = known_models()
    yield "openai", known["env"]["model"]
    yield from (("openrouter", name) for name in known["elements"]["judges"])
    for provider, starter in known["starters"].items():
        yield from ((provider, name) for name in (*starter["writers"], starter["judge"]["id"]))


def faults(retirements: Mapping[str, date], today: date) -> Iterator[str]:
    for provider, name in default_models():
        endpoint = ProviderConfig(**BUILT_IN_PROVIDERS[provider])
        if not has_price(Model(ModelConfig(id=name, provider=provider), endpoint, Sampling())):
            yield f"{name} has no price at {provider}."
        if (day := last_day(name, retirements)) and day < today + NOTICE:
            yield f"{name} ends on {day}."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--update", action="store_true")
    arguments = parser.parse_args()
    # The table drops a model some time after its end, so the dates that we have are kept.
    retirements = known_models()["retirements"] | published_dates(json.loads(arguments.table.read_bytes()))
    found = list(faults(retirements, date.today()))
    if arguments.update:
        document = tomlkit.parse(FILE.read_text(encoding="utf-8"))
        document["retirements"] = dict(sorted(retirements.items()))
        if not found:
            document["checked"] = date.today()
        FILE.write_text(tomlkit.dumps(document), encoding="utf-8")
    print("\n".join(found) or "Every default is priced, and none is about to end.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
