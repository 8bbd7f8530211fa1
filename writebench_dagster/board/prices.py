"""Say when a board's costs do not follow the prices that the config gives now."""

import json
import math

from writebench_dagster.providers.prices import price_of
from writebench_dagster.providers.types import Model, Usage
from writebench_dagster.store.ledger import FirstReply
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup


def price_notes(setup: SuiteSetup) -> list[str]:
    """Costs are never worked out again, since a corrected price looks just like one that has changed."""
    priced = {m.name: m for m in (*setup.roster.writers, *setup.roster.panel) if m.config.price}
    first = setup.store.ledger.first_replies(setup.name, priced) if priced else {}
    names = [name for name, model in priced.items() if name in first and _is_repriced(model, first[name])]
    if not names:
        return []
    return [
        f"The price of {listed(names)} was set or changed after calls had been made. "
        "Those calls keep the cost that they had then, so the costs here do not follow the new price."
    ]


def _is_repriced(model: Model, first: FirstReply) -> bool:
    reply = json.loads(first.reply)
    if first.has_own_figure or not reply["usage"]:
        return False
    now = price_of(model, Usage(**reply["usage"]), tier=reply.get("tier", "standard"))
    return first.cost_usd is None or not math.isclose(now or 0.0, first.cost_usd, rel_tol=1e-3)
