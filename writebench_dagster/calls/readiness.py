"""What would stop a call before it is sent: a missing key, or a budget with no price."""

from collections.abc import Iterable

from writebench_dagster.config.load import Settings
from writebench_dagster.providers.prices import has_price
from writebench_dagster.providers.types import Model
from writebench_dagster.store.ledger import Budget


def key_fault(settings: Settings, model: Model) -> str | None:
    variable = model.endpoint.api_key_env if model.endpoint else None
    key = settings.variables.get(variable or "", "").strip()
    if variable and not key:
        return f"{model.name} needs the key {variable}. Export it, or add {variable}=... to .env."
    if not (key.isascii() and key.isprintable()):
        return f"{variable} holds characters that no key has. Copy the key again."
    return None


def unknown_price(model: Model) -> str:
    return (
        f"The price of {model.name} is unknown, so a budget cannot be kept. Add "
        "price = { input = ..., output = ... } to its entry, in dollars per million tokens."
    )


def faults_of(
    settings: Settings, budget: Budget, models: Iterable[Model], needs_keys: bool = True
) -> list[str]:
    """List what would stop the calls to these models."""
    faults = []
    for model in models:
        if budget.is_set and not has_price(model):
            faults.append(unknown_price(model))
        if needs_keys and (fault := key_fault(settings, model)):
            faults.append(fault)
    return list(dict.fromkeys(faults))
