"""Who does what in a recipe: the drafter, the editor and the judges."""

from collections.abc import Sequence
from dataclasses import dataclass

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.schema import ModelConfig, RecipeConfig
from writebench_dagster.config.validation import nearest
from writebench_dagster.engine.bench import Bench
from writebench_dagster.errors import InputError
from writebench_dagster.providers.prices import price_of
from writebench_dagster.providers.types import Model, Usage
from writebench_dagster.records import fingerprint

_YARDSTICK = Usage(input_tokens=1000, output_tokens=1000)


@dataclass(frozen=True)
class Crew:
    drafter: Model
    editor: Model  # merges, rewrites and checks the claims
    judges: tuple[Model, ...]
    drafts: int
    rounds: int


def crew_for(bench: Bench, recipe: RecipeConfig, may_be_frozen: bool = False) -> Crew:
    """With none named, the cheapest model drafts."""
    if recipe.drafter:
        drafter = _named(bench, recipe.drafter, may_be_frozen)
    else:
        config = bench.workspace.config
        drafter = _by_price(_writers(bench, config.models) or _writers(bench, config.judges), 1)
    judges = [bench.judge_named(name) for name in dict.fromkeys(recipe.judges or ())] or bench.panel
    editor = editor_for(bench, recipe.editor, may_be_frozen)
    return Crew(drafter, editor, tuple(judges), recipe.drafts, recipe.rounds)


def editor_for(bench: Bench, name: str | None, may_be_frozen: bool = False) -> Model:
    """The entry of that name, or else the dearest; a judge, where prices do not tell them apart."""
    config = bench.workspace.config
    if name:
        return _named(bench, name, may_be_frozen)
    return _by_price(_writers(bench, [*config.judges, *config.models]), -1)


def recipe_mark(bench: Bench, model: Model) -> str | None:
    """Changes when a recipe model's drafts should be written again. Other models have none.

    The board's panel and weights are left out: a new judge re-judges the pieces, as it does anyone's.
    """
    if not (model.config.recipe and bench.suite.recipe):
        return None
    crew = crew_for(bench, model.config.recipe, model.config.frozen)
    who = [crew.drafter, crew.editor, *(crew.judges if model.config.recipe.judges else ())]
    wording = list(bench.suite.recipe.wording)
    return fingerprint([(each.key, each.max_tokens) for each in who], crew.drafts, crew.rounds, wording)


def _can_write(entry: ModelConfig) -> bool:
    return not (entry.typed or entry.provider in ("folder", "builtin", "recipe"))


def _writers(bench: Bench, entries: Sequence[ModelConfig]) -> list[Model]:
    models = [bench.writer(entry) for entry in entries if _can_write(entry) and not entry.frozen]
    return [model for model in models if not bench.is_held(model)]


def _named(bench: Bench, name: str, may_be_frozen: bool) -> Model:
    """A [[models]] or [[judges]] entry, on the board or not, with a writer's sampling."""
    config = bench.workspace.config
    entries = [entry for entry in (*config.models, *config.judges) if _can_write(entry)]
    found = [e for e in entries if e.name == name] or [e for e in entries if e.id == name]
    if len({entry.name for entry in found}) != 1:
        hint = nearest(name, [entry.name for entry in found or entries])
        raise InputError(f"There is no one model or judge called {name!r} that can write. {hint}")
    if found[0].frozen and not may_be_frozen:
        raise InputError(f"{name} is frozen, so it cannot be called. Name another, or freeze the recipe too.")
    return bench.writer(found[0])


def _by_price(models: Sequence[Model], sign: int) -> Model:
    if not models:
        raise InputError(f"{CONFIG_NAME} has no model that can write. Add a [[models]] entry.")
    priced = [(price, model) for model in models if (price := price_of(model, _YARDSTICK)) is not None]
    return min(priced, key=lambda pair: sign * pair[0])[1] if priced else models[0]
