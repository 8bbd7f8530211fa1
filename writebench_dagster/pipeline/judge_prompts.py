"""Imported judgments that answer another judge prompt than the suite's, and so are on another scale."""

from collections.abc import Iterator

from writebench_dagster.models.writers import IMPORT, Writer
from writebench_dagster.records import Piece
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.imports import EQBENCH_PROMPT
from writebench_dagster.store.rows import DraftRow, JudgmentRow, MatchupRow
from writebench_dagster.workspace.setup import SuiteSetup


def own_judge_prompt(setup: SuiteSetup) -> str:
    """Name the prompt that this suite's judges get."""
    is_eqbench = getattr(setup.suite.options, "eqbench_data", None)
    return EQBENCH_PROMPT if is_eqbench else setup.fingerprints.rubric


def judge_prompt_of(snapshot: Snapshot, writer: Writer) -> str:
    """Name the prompt that a writer's judgments answer."""
    if _has_imported_judgments(snapshot, writer):
        return snapshot.setup.store.imports.judge_prompt(writer.key)
    return own_judge_prompt(snapshot.setup)


def other_judge_prompts(snapshot: Snapshot) -> set[str]:
    """Name the prompts, besides the suite's own, that judgments on the board answer."""
    setup, found = snapshot.setup, set[str]()
    own = own_judge_prompt(setup)
    for writer in setup.roster.writers if setup.store.imports.index.version else ():
        prompt = setup.store.imports.judge_prompt(writer.key)
        if prompt not in {own, *found} and _has_imported_judgments(snapshot, writer):
            found.add(prompt)
    return found


def ranks_own_writers(setup: SuiteSetup) -> bool:
    """Say whether the published board has a writer that was not imported, under today's panel."""
    board = setup.store.boards.read_if_sound()
    if board is None or board.panel_fingerprint != setup.fingerprints.panel:
        return False
    return any(model.provider != IMPORT for model in board.models.values())


def judge_prompt_notes(snapshot: Snapshot) -> list[str]:
    """Warn when two judge prompts share the board, or would as soon as a model is added."""
    if not (others := other_judge_prompts(snapshot)):
        return []
    setup, own = snapshot.setup, own_judge_prompt(snapshot.setup)
    writers = setup.roster.writers
    like_ours = (w for w in writers if setup.store.imports.judge_prompt(w.key) == own)
    is_mixed = len(others) > 1 or any(_was_judged_here(snapshot, writer) for writer in writers)
    if is_mixed or any(_has_imported_judgments(snapshot, writer) for writer in like_ours):
        return [f"Two judge prompts share this ranking, so its gaps may be theirs. {remedy(snapshot)}"]
    return [f"No model can be added yet. {remedy(snapshot)}"]


def remedy(snapshot: Snapshot) -> str:
    """Say how to put all of a board's judgments under one prompt."""
    setup = snapshot.setup
    table, judges = f"[suites.{setup.name}]", " and ".join(judge.name for judge in setup.roster.pair_judges)
    if other_judge_prompts(snapshot) == {EQBENCH_PROMPT}:
        cause = f"The imported judgments answer EQ-Bench's judge prompt, and {table} asks WriteBench's."
        keep = "To keep them, set eqbench_data there to EQ-Bench's data folder."
    else:
        cause = f"Imported judgments answer another workspace's judge prompt than the one that {table} asks."
        keep = "To keep them, give it that workspace's eqbench_data, criteria and judge prompt settings."
    return (
        f'{cause} {keep} To judge every story again instead, add revision = "rejudged" to the [[judges]] '
        f"entry of {judges}; `writebench run --dry-run` then gives the price."
    )


def _was_judged_here(snapshot: Snapshot, writer: Writer) -> bool:
    stages = (JudgmentRow.table, MatchupRow.table)
    return any(coverage.calls for stage in stages for coverage in snapshot.coverage(writer, stage).values())


def _has_imported_judgments(snapshot: Snapshot, writer: Writer) -> bool:
    """Say whether the panel's judgments of a writer hold an imported one, or will after a run."""
    setup, drafts = snapshot.setup, snapshot.coverage(writer, DraftRow.table)
    for iteration, judged in snapshot.coverage(writer, JudgmentRow.table).items():
        is_in_hand = judged.is_settled and drafts[iteration].is_settled and drafts[iteration].is_tidy
        may_hold_one = not is_in_hand or judged.done != judged.calls
        if may_hold_one and any(
            judge.imported_judgment(piece, part)
            for piece in _imported_pieces(setup, writer, iteration)
            for judge in setup.roster.pair_judges
            for part in judge.parts(piece)
        ):
            return True
    return False


def _imported_pieces(setup: SuiteSetup, writer: Writer, iteration: int) -> Iterator[Piece]:
    for prompt in setup.prompts.values():
        draft = setup.store.imports.draft(writer.key, prompt.text, iteration)
        if draft and len(draft.replies) >= len(setup.suite.script(prompt, iteration).turns):
            yield setup.suite.assemble(prompt, iteration, draft.replies)
