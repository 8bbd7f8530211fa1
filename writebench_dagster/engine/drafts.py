"""The drafts stage: one row for each prompt, in each model's iteration."""

from collections.abc import Sequence

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.engine.recipe_crew import recipe_mark
from writebench_dagster.engine.rows import (
    Coverage,
    call_columns,
    coverage_of,
    is_tidy,
    needs_more_room,
    stands,
    store_partition,
)
from writebench_dagster.engine.writers import Written, folder_texts, from_file, write
from writebench_dagster.providers.types import Model
from writebench_dagster.readers.documents import read_document
from writebench_dagster.records import Piece, Prompt, fingerprint
from writebench_dagster.store.tables import Row


class DraftPartition:
    """One model's iteration: the rows that it should have, set against those stored."""

    def __init__(self, bench: Bench, model: Model, iteration: int) -> None:
        self.bench, self.model, self.iteration = bench, model, iteration
        self.files = {id_: path for (id_, i), path in folder_texts(bench, model).items() if i == iteration}
        made_by = recipe_mark(bench, model)
        self.recipes = {
            fingerprint(
                id_,
                bench.script_marks[id_, iteration],
                read_document(self.files[id_]) if id_ in self.files else made_by,
            ): prompt
            for id_, prompt in bench.prompts.items()
        }
        self.stored = bench.rows("drafts", model.key, iteration)
        by_recipe = {row["recipe"]: row for row in self.stored}
        self.rows: list[Row | None] = [by_recipe.get(recipe) for recipe in self.recipes]
        # An absent draft may be had once the model is thawed, or an import brings it.
        may_appear = (model.config.frozen, bench.is_held(model), bench.imports["stamp"])
        self._basis = fingerprint(model.name, list(self.recipes))
        self._basis_with_gaps = fingerprint(self._basis, may_appear)

    def basis(self, rows: Sequence[Row | None]) -> str:
        return (
            self._basis_with_gaps if any(row and row["status"] == "absent" for row in rows) else self._basis
        )

    @property
    def coverage(self) -> Coverage:
        rows = [None if row and needs_more_room(row, self.model) else row for row in self.rows]
        return coverage_of(rows, is_tidy(self.stored, self.basis(self.rows)))

    @property
    def pieces(self) -> list[tuple[Piece, Row]]:
        found = zip(self.recipes.values(), self.rows, strict=True)
        return [(piece_of(prompt, row), row) for prompt, row in found if row and row["draft_id"]]


def piece_of(prompt: Prompt, row: Row) -> Piece:
    return Piece(prompt, row["iteration"], row["text"], tuple(row["parts"]), tuple(row["flags"]))


async def write_drafts(job: Job, caller: Caller) -> dict[tuple[str, int], Coverage]:
    done = await caller.together(_write_partition(job, caller, *place) for place in job.partitions)
    return {(model.name, i): coverage for (model, i), coverage in zip(job.partitions, done, strict=True)}


async def _write_partition(job: Job, caller: Caller, model: Model, iteration: int) -> Coverage:
    bench, purpose = job.bench, Purpose(job.bench.name, "drafts", model.name, iteration)
    partition = DraftPartition(bench, model, iteration)

    async def draft(prompt: Prompt, stored: Row | None) -> Row | None:
        if stored and stands(stored, model, caller.retry_failed):
            caller.tallies[purpose].reused += coverage_of([stored]).calls
            if stored["status"] == "given_up":
                caller.count_failure(purpose, model.name, stored["error"])
            return stored
        if model.config.provider == "folder":
            written = from_file(bench, prompt, iteration, partition.files.get(prompt.id))
        else:
            may_call = job.may_draft(model)
            written = await caller.admit(
                model, purpose, lambda: write(bench, caller, model, prompt, iteration, may_call)
            )
        return None if written.status == "stopped" else _row(bench, model, prompt, iteration, written)

    rows = await caller.together(map(draft, partition.recipes.values(), partition.rows))
    wanted = dict(zip(partition.recipes, rows, strict=True))
    stored = store_partition(bench, "drafts", model, iteration, wanted, partition.basis(rows))
    return coverage_of([kept if row else None for row, kept in zip(rows, stored, strict=True)])


def _row(bench: Bench, model: Model, prompt: Prompt, iteration: int, written: Written) -> Row:
    piece = written.piece
    return {
        "prompt_id": prompt.id,
        "prompt": prompt.seeded(iteration),
        "status": written.status,
        "draft_id": piece and piece.id,
        "text": piece and piece.text,
        "parts": list(piece.parts) if piece else [],
        "flags": [*(piece.flags if piece else ()), *written.flags],
        **call_columns(bench, model, written.outcomes, written.origin),
    }
