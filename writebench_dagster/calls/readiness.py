"""What would stop a call before it is sent: a missing key, an unknown id, or a budget with no price."""

from collections.abc import Iterable
from datetime import date, timedelta

from writebench_dagster.config.known_models import last_day
from writebench_dagster.config.load import Settings
from writebench_dagster.config.validation import nearest
from writebench_dagster.providers.catalogue import Catalogues, look_up
from writebench_dagster.providers.prices import has_price
from writebench_dagster.providers.quirks import api_of, quirks_of
from writebench_dagster.providers.tiers import ANSWERS_NOW, Tiering, no_such_tier
from writebench_dagster.providers.types import Failure, Model
from writebench_dagster.providers.wire.messages import Messages
from writebench_dagster.store.ledger import Budget

RETIRING_SOON = timedelta(days=60)


def key_fault(settings: Settings, model: Model) -> str | None:
    variable = model.endpoint.api_key_env if model.endpoint else None
    key = settings.key_of(model.endpoint)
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


def id_fault(catalogues: Catalogues, model: Model) -> str | None:
    if not catalogues.omits(model):
        return None
    return (
        f"{model.config.provider} does not list {model.config.id}. "
        f"{nearest(model.config.id, catalogues.of(model))} "
        "Correct the id, or set frozen = true on a writer that has been retired. If the list is wrong, set "
        "catalogue = false on the provider."
    )


def tier_fault(settings: Settings, tiering: Tiering, model: Model, may_ask: bool = True) -> str | None:
    """Say that a provider lacks the tier that is asked of it. An unknown server is asked for its batches."""
    if fault := tiering.fault(model):
        return fault
    if may_ask and tiering.taken(model) == "batch" and not key_fault(settings, model):
        failure = _free_look(settings, tiering, model)
        if failure and failure.status in (404, 405, 501):
            return no_such_tier(model, "batch", "it has no batch API")
    return None


def endpoint_fault(settings: Settings, catalogues: Catalogues, tiering: Tiering, model: Model) -> str | None:
    """Find out, with no call, that a model's key, id or server would fail it."""
    if fault := key_fault(settings, model) or id_fault(catalogues, model):
        return fault
    failure = _free_look(settings, tiering, model) if model.endpoint else None
    is_dead = failure and (failure.kind == "account" or not failure.status)
    return settings.scrub(f"{model.name}: {failure}.") if is_dead else None


def _free_look(settings: Settings, tiering: Tiering, model: Model) -> Failure | None:
    assert model.endpoint
    is_native = api_of(model) == "messages" and not quirks_of(model).has_public_list
    path = Messages().path(model.endpoint.base_url) if is_native else ""
    try:
        look_up(
            model,
            settings.key_of(model.endpoint),
            f"{path}/batches" if tiering.taken(model) == "batch" else "/models",
            1,
        )
    except Failure as failure:
        return failure
    return None


def retirement(catalogues: Catalogues, model: Model) -> str | None:
    """Say that a model is retired, or soon will be."""
    listing = catalogues.listing(model)
    # A maker's date does not bind a gateway or a cloud, which keep their own.
    day = (listing and listing.last_day) or (
        last_day(model.config.id) if quirks_of(model).priced_as else None
    )
    if day is None or day - date.today() > RETIRING_SOON:
        return None
    if day < date.today():
        return f"{model.name} was retired on {day}, so its calls may fail or go to another model. Replace it."
    return f"{model.name} will be retired on {day}. Finish its calls before then, or choose another."


def faults_of(
    settings: Settings,
    catalogues: Catalogues,
    budget: Budget,
    models: Iterable[Model],
    will_call: bool = True,
    tiering: Tiering = ANSWERS_NOW,
) -> list[str]:
    """List what would stop the calls to these models. An estimate needs only their prices."""
    faults = []
    for model in models:
        is_unpriced = budget.is_set and not has_price(model, catalogues.price(model))
        if (will_call or is_unpriced) and (fault := id_fault(catalogues, model)):
            faults.append(fault)
        elif is_unpriced:
            faults.append(unknown_price(model))
        if will_call and (fault := key_fault(settings, model)):
            faults.append(fault)
        if fault := tier_fault(settings, tiering, model, may_ask=will_call):
            faults.append(fault)
    return list(dict.fromkeys(faults))


def warnings_of(catalogues: Catalogues, models: Iterable[Model]) -> tuple[str, ...]:
    found = (warn(catalogues, model) for model in models for warn in (retirement, id_fault))
    return tuple(dict.fromkeys(filter(None, found)))
