"""What an import says about its rows: those that it could not use, and those that look like a slip."""

from collections import Counter
from collections.abc import Sequence

from writebench_dagster.generations.matching import Placed, on_one_line
from writebench_dagster.generations.rows import OutputRow
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import SEED_MARK, Prompt
from writebench_dagster.text.emptiness import is_empty
from writebench_dagster.text.wording import counted, listed
from writebench_dagster.workspace.setup import SuiteSetup

_ECHO = 120  # characters of a prompt


def prompt_of(row: OutputRow) -> str:
    text = on_one_line(row.asked[-1][1])[:40] if row.asked else ""
    return " ".join(filter(None, (row.prompt_id or row.request_id, text and repr(text))))


def _starts_with(output: str, prompt: Prompt) -> bool:
    """Say whether an output opens with the prompt, perhaps after a chat template's first marks."""
    opening = on_one_line(prompt.text.split(SEED_MARK)[0])[:_ECHO]
    return len(opening) >= _ECHO // 4 and opening in on_one_line(output[: 4 * _ECHO])


def import_notes(
    setup: SuiteSetup, placed: dict[Writer, Placed], unmatched: Sequence[OutputRow]
) -> list[str]:
    table, notes = f"[suites.{setup.name}]", []
    if unmatched:
        places: dict[str, str] = {}  # each prompt's first row
        for row in unmatched:
            places.setdefault(prompt_of(row), row.place)
        named = listed((f"{place} ({prompt})" for prompt, place in places.items()), 10)
        notes.append(
            f"No prompt of {setup.name} matches {counted(len(unmatched), 'row')}: {named}. "
            f"Check --suite, and that {table} has the prompts and the limit that they were made with."
        )
        if not all(row.prompt_id or row.request_id for row in unmatched):
            notes[-1] += " A prompt inside a chat template needs a prompt_id."
    if failed := [row for each in placed.values() for row in each.failed]:
        causes = Counter(row.error for row in failed).most_common(3)
        first = {row.error: row.place for row in reversed(failed)}
        said = "; ".join(f"{count} like {first[error]}: {error.rstrip('.')}" for error, count in causes)
        notes.append(f"Missing, since the request failed: {counted(len(failed), 'row')}. {said}.")
    lost = [writer.name for writer, each in placed.items() if not each.generations]
    if 0 < len(lost) < len(placed):
        notes.append(f"Nothing is left to import of {listed(lost)}.")
    kept = [(id_, each) for own in placed.values() for (id_, _), each in own.generations.items()]
    if empty := sum(each.status != "refused" and is_empty(each.text) for _, each in kept):
        notes.append(
            f"Empty, which counts against the model: {counted(empty, 'output')}. If a request failed, "
            "say so in an `error` column, or leave its row out."
        )
    if echoes := sum(_starts_with(each.text, setup.prompts[id_]) for id_, each in kept):
        notes.append(
            f"The prompt stands at the start of {counted(echoes, 'output')}, and would be judged as part of "
            "the text. Generate with return_full_text=False, and import again with --replace."
        )
    iterations = [iteration for each in placed.values() for _, iteration in each.generations]
    if later := [iteration for iteration in iterations if iteration not in setup.iterations]:
        notes.append(
            f"Stored, but not on the board: {counted(len(later), 'generation')} of later iterations. "
            f"Set iterations = {max(later)} in {table}."
        )
    if reseeded := sum(each.reseeded for each in placed.values()):
        notes.append(
            f"The judges will expect a seed modifier that the prompt lacks in {counted(reseeded, 'row')}, "
            "which may lower the scores. Generate from `export --prompts`, whose prompts have them."
        )
    return notes
