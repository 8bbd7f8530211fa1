"""Who does what in a recipe: the drafter, the editor and the judges."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import Judge
from writebench_dagster.providers.prices import price_of
from writebench_dagster.providers.types import Model, Usage

_TYPICAL_CALL = Usage(input_tokens=1000, output_tokens=1000)


@dataclass(frozen=True)
class Crew:
    drafter: Model
    editor: Model  # merges, rewrites and checks the claims
    judges: tuple[Judge, ...]
    drafts: int
    rounds: int


@dataclass(frozen=True)
class CrewChoices:
    """The config's entries that can write, on the board or not, each with a writer's sampling."""

    models: Sequence[Model]
    judges: Sequence[Model]
    held: Collection[str]  # the keys of revisions that their endpoint may not be serving

    def drafter(self, name: str | None, may_be_frozen: bool = False) -> Model:
        """Choose the entry of that name, or else the cheapest model."""
        if name:
            return self._named(name, may_be_frozen)
        return _by_price(self._callable(self.models) or self._callable(self.judges), 1)

    def editor(self, name: str | None, may_be_frozen: bool = False) -> Model:
        """Choose the entry of that name, or else the most expensive; a judge, where prices are equal."""
        if name:
            return self._named(name, may_be_frozen)
        return _by_price(self._callable([*self.judges, *self.models]), -1)

    def _callable(self, models: Sequence[Model]) -> list[Model]:
        return [model for model in models if not model.config.frozen and model.key not in self.held]

    def _named(self, name: str, may_be_frozen: bool) -> Model:
        every = [*self.models, *self.judges]
        found = [m for m in every if m.name == name] or [m for m in every if m.config.id == name]
        if len({model.name for model in found}) != 1:
            hint = nearest(name, [model.name for model in found or every])
            raise InputError(f"There is no one model or judge called {name!r} that can write. {hint}")
        if found[0].config.frozen and not may_be_frozen:
            raise InputError(
                f"{name} is frozen, so it cannot be called. Name another, or freeze the recipe too."
            )
        return found[0]


def _by_price(models: Sequence[Model], sign: int) -> Model:
    if not models:
        raise InputError(f"{CONFIG_NAME} has no model that can write. Add a [[models]] entry.")
    priced = [(price, model) for model in models if (price := price_of(model, _TYPICAL_CALL)) is not None]
    return min(priced, key=lambda pair: sign * pair[0])[1] if priced else models[0]
