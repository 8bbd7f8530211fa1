"""How one draft comes to be: read from a folder or an import, written turn by turn, or made by a recipe."""

from dataclasses import dataclass, replace
from pathlib import Path

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.outcomes import Outcome, Purpose
from writebench_dagster.engine.recipe import RecipeRun
from writebench_dagster.engine.recipe_crew import crew_for
from writebench_dagster.engine.sources import find_draft
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.folder import find_texts
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.readers.documents import read_document
from writebench_dagster.records import Answer, Message, Piece, Prompt

OVERFLOW = "context_overflow"


@dataclass(frozen=True)
class Written:
    status: str  # a row's status, or "stopped" if there is no row yet
    piece: Piece | None = None
    outcomes: tuple[Outcome[Answer], ...] = ()
    origin: str = "call"
    flags: tuple[str, ...] = ()


def folder_texts(bench: Bench, model: Model) -> dict[tuple[str, int], Path]:
    """A folder model's files, by prompt and iteration. Other models have none."""
    if model.config.provider != "folder":
        return {}
    return find_texts(bench.workspace.root / Path(model.config.id).expanduser(), bench.prompts)


def read_draft(answer: Answer) -> Answer:
    if not (answer.text or answer.refused):
        raise Unreadable("the reply is empty")
    return answer


def from_file(bench: Bench, prompt: Prompt, iteration: int, path: Path | None) -> Written:
    text = read_document(path) if path else ""
    if not text:
        return Written("absent", origin="folder")
    return Written("ok", bench.suite.from_text(prompt, iteration, text), origin="folder")


async def write(
    bench: Bench, caller: Caller, model: Model, prompt: Prompt, iteration: int, may_call: bool
) -> Written:
    """Hold the script's conversation. Turns in the ledger are free, so it resumes where it stopped."""
    if model.config.recipe:
        return await _by_recipe(bench, caller, model, prompt, iteration) if may_call else Written("absent")
    script, purpose = (
        bench.scripts[prompt.id, iteration],
        Purpose(bench.name, "drafts", model.name, iteration),
    )
    source = find_draft(bench, model, prompt.text, iteration)
    imported: list[str] = source["replies"] if source else []
    said = [script.system] if script.system else []
    outcomes: list[Outcome[Answer]] = []
    replies: list[str] = []
    for number, turn in enumerate(script.turns):
        # In a conversation, each request is the start of the next.
        said.append(replace(turn, shared=len(turn.content)) if len(script.turns) > 1 else turn)
        if number < len(imported):
            replies.append(imported[number])
        else:
            request = Request(model, tuple(said), str(iteration))
            outcome = await caller.ask(request, purpose, read_draft, bench.suite.turn_tokens, may_call)
            outcomes.append(outcome)
            if outcome.value is None:
                status = "absent" if outcome.status == "stopped" and not may_call else outcome.status
                return Written(status, None, tuple(outcomes), flags=(OVERFLOW,) * outcome.overflowed)
            if outcome.value.refused:
                return Written("refused", None, tuple(outcomes))
            replies.append(outcome.value.text)
        said.append(Message("assistant", replies[-1]))
    is_cut_off = any(outcome.value and outcome.value.cut_off for outcome in outcomes)
    return Written(
        "cut_off" if is_cut_off else "ok",
        bench.suite.assemble(prompt, iteration, replies),
        tuple(outcomes),
        "import" if imported else "call",
        (OVERFLOW,) * any(outcome.overflowed for outcome in outcomes),
    )


async def _by_recipe(bench: Bench, caller: Caller, model: Model, prompt: Prompt, iteration: int) -> Written:
    """The recipe's best stage, at the cost of all its calls."""
    assert model.config.recipe
    purpose = Purpose(bench.name, "drafts", model.name, iteration)
    run = RecipeRun(bench, caller, crew_for(bench, model.config.recipe), prompt, purpose)
    await run.cook()
    # A row takes its error and its settings from the last outcome.
    if setback := run.setback:
        return Written(setback.status, None, (*run.outcomes.values(), Outcome("failed", error=setback.error)))
    if ranked := run.ranked():
        best = ranked[0][0]
        flags = ("recipe stage missing",) * any(stage.fault for stage in run.stages)
        return Written("ok", best.piece, (*run.outcomes.values(), Outcome("ok", sent=best.sent)), flags=flags)
    status = "refused" if all(stage.is_refused for stage in run.stages) else "given_up"
    return Written(status, None, (*run.outcomes.values(), Outcome("given_up", error=run.stages[0].fault)))
