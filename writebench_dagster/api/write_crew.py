"""Who drafts and who edits a new piece, and why."""

from writebench_dagster.board.answer import NEAR, leaders, standing
from writebench_dagster.config.schema import RecipeConfig
from writebench_dagster.models.crew import Crew
from writebench_dagster.models.recipe import recipe_of
from writebench_dagster.workspace.setup import SuiteSetup


def choose_crew(setup: SuiteSetup, recipe: RecipeConfig, needs_drafter: bool) -> tuple[Crew, str]:
    """Fill from the board the places that `recipe` leaves open, and give the reasons."""
    roster = setup.roster
    if recipe_of(setup.suite).is_earlier:  # another crew would pay again for a piece that is written
        return roster.crew(recipe), ""
    names = {m.key: m.name for m in roster.crew_choices.models if not (m.config.frozen or roster.is_held(m))}
    board = setup.store.boards.last_published()
    found = board and leaders(board, names)
    is_open = {"editor": not recipe.editor, "drafter": needs_drafter and not recipe.drafter}
    if not (board and found and found.runner_up):
        reason = "No board ranks these models yet, so the choice goes by price. `writebench run` makes one."
        return roster.crew(recipe), reason if any(is_open.values()) else ""
    best, value = found.best, found.best_value
    value_reason = f"it is the cheapest within {NEAR} points of the best ({standing(value)})"
    if value is best:
        value_reason = f"no model within {NEAR} points of the best is known to cost less"
    places = {
        "editor": (best, f"edits, since it leads the models on your board ({standing(best)})"),
        "drafter": (value, f"drafts, since {value_reason}"),
    }
    chosen, reasons = {}, []
    for place, (row, reason) in places.items():
        if is_open[place]:
            chosen[place] = names[board.models[row.model].key]
            reasons.append(f"{chosen[place]} {reason}.")
    return roster.crew(recipe.model_copy(update=chosen)), " ".join(reasons)
