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

_TYPICAL_DRAFT = Usage(input_tokens=8000, output_tokens=1000)


@dataclass(frozen=True)
class Crew:
    drafter: Model
    editor: Model  # merges, rewrites and checks the claims
    judges: tuple[Model, ...]
    drafts: int
    rounds: int


def crew_for(bench: Bench, recipe: RecipeConfig) -> Crew:
    """With none named, the cheapest model drafts and the dearest model or judge edits."""
    config = bench.workspace.config
    models = [bench.writer(entry) for entry in config.models if can_write(entry)]
    # Judges come first, so that one of them edits where no price tells the entries apart.
    anyone = [*(bench.writer(entry) for entry in config.judges if can_write(entry)), *models]
    if not anyone:
        raise InputError(f"{CONFIG_NAME} has no model that can write. Add a [[models]] entry.")
    drafter = writer_named(bench, recipe.drafter) if recipe.drafter else _by_price(models or anyone, 1)
    editor = writer_named(bench, recipe.editor) if recipe.editor else _by_price(anyone, -1)
    judges = [bench.judge_named(name) for name in dict.fromkeys(recipe.judges or ())] or bench.panel
    return Crew(drafter, editor, tuple(judges), recipe.drafts, recipe.rounds)


def can_write(entry: ModelConfig) -> bool:
    return not (entry.frozen or entry.typed or entry.provider in ("folder", "builtin", "recipe"))


def writer_named(bench: Bench, name: str) -> Model:
    """A [[models]] or [[judges]] entry, on the board or not, with a writer's sampling."""
    config = bench.workspace.config
    entries = [entry for entry in (*config.models, *config.judges) if can_write(entry)]
    found = [e for e in entries if e.name == name] or [e for e in entries if e.id == name]
    if len({entry.name for entry in found}) != 1:
        hint = nearest(name, [entry.name for entry in found or entries])
        raise InputError(f"There is no one model or judge called {name!r} that can write. {hint}")
    return bench.writer(found[0])


def recipe_mark(bench: Bench, model: Model) -> str | None:
    """Changes when a recipe model's drafts should be written again. Other models have none.

    The board's panel and weights are left out: a new judge re-judges the pieces, as it does anyone's.
    """
    if not (model.config.recipe and bench.suite.recipe) or model.config.frozen:
        return None
    crew = crew_for(bench, model.config.recipe)
    who = [crew.drafter, crew.editor, *(crew.judges if model.config.recipe.judges else ())]
    wording = list(bench.suite.recipe.wording)
    return fingerprint([(each.key, each.max_tokens) for each in who], crew.drafts, crew.rounds, wording)


def _by_price(models: Sequence[Model], sign: int) -> Model:
    priced = [(price, model) for model in models if (price := price_of(model, _TYPICAL_DRAFT)) is not None]
    return min(priced, key=lambda pair: sign * pair[0])[1] if priced else models[0]
