"""Say what of an import the config keeps off the board, and the key that would let it on."""

from collections.abc import Sequence

from writebench_dagster.eqbench.starter import prompts_name, toml_value
from writebench_dagster.eqbench.survey import Outline, Survey
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.judge_prompts import judge_prompt_notes
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.imports import text_fingerprint
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup

Placed = Sequence[tuple[Outline, Writer]]


def strays(setup: SuiteSetup, placed: Placed) -> set[tuple[str, int, str]]:
    """Find the stories whose prompts the suite lacks, each as a model key, iteration and prompt."""
    fingerprints = {text_fingerprint(prompt.text) for prompt in setup.prompts.values()}
    return {story for story in _stories(placed) if story[2] not in fingerprints}


def misfits(setup: SuiteSetup, placed: Placed) -> list[str]:
    table, stories = f"[suites.{setup.name}]", _stories(placed)
    said = []
    if stray := strays(setup, placed):
        limit = ", and remove limit" if setup.suite.options.limit else ""
        said.append(
            f"{len(stray):,} of {len(stories):,} stories answer prompts that {table} does not have. "
            f'Set prompts = "{prompts_name(setup.name, setup.suite.options.prompts)}" there{limit}, or set '
            "eqbench_data to the data folder that they came from."
        )
    if later := [iteration for _, iteration, _ in stories if iteration > len(setup.iterations)]:
        said.append(
            f"{len(later):,} stories are from later iterations. Set iterations = {max(later)} in {table}."
        )
    shown = {model.key for model in setup.roster.writers}
    if hidden := list(dict.fromkeys(model.name for _, model in placed if model.key not in shown)):
        said.append(
            f"{table} lists its models. Add {listed(map(toml_value, hidden), 20)} to that list, or remove it."
        )
    panel = {judge.label for judge in setup.roster.panel}
    for judge in sorted({judge for outline, _ in placed for judge in outline.judges} - panel):
        models = dict.fromkeys(model.name for outline, model in placed if judge in outline.judges)
        said.append(
            f"{listed(models, 3)}: judged by {judge}, which is not on the panel ({listed(sorted(panel))}). "
            f"To use its judgments, give a [[judges]] entry id = {toml_value(judge)}, and make that the "
            f"panel of {table}."
        )
    if has_own_rubric(setup):
        said.append(
            f"Imported judgments do not answer your own rubric. To use them, remove rubric from {table}."
        )
    return said


def has_own_rubric(setup: SuiteSetup) -> bool:
    return isinstance(setup.suite, JudgedSuite) and not setup.suite.takes_imports


def remarks(setup: SuiteSetup, found: Survey, placed: Placed) -> list[str]:
    """What is on the board, but not as a run here would have made it."""
    snapshot, keys = Snapshot(setup), {model.key for _, model in placed}
    models = [model for model in setup.roster.writers if model.key in keys]
    said = judge_prompt_notes(snapshot)
    prompts = {text_fingerprint(prompt.text): prompt for prompt in setup.prompts.values()}
    reseeded = sum(
        count
        for (fingerprint, iteration), seen in found.modifiers.items()
        for modifier, count in seen.items()
        if modifier and fingerprint in prompts and modifier not in prompts[fingerprint].seeded(iteration)
    )
    if reseeded:
        said.append(
            f"{reseeded:,} stories were written with another seed modifier than the prompts here give."
        )
    judgments = [coverage for model in models for coverage in snapshot.coverage(model, "judgments").values()]
    if unread := sum(coverage.given_up for coverage in judgments):
        said.append(
            f"{unread:,} judgments cannot be read against this suite's criteria, and count as missing. "
            "If they used other criteria, set criteria_file or eqbench_data; `run --retry-failed` asks again."
        )
    pairs = [coverage for model in models for coverage in snapshot.coverage(model, "matchups").values()]
    if pending := sum(coverage.pending for coverage in (*judgments, *pairs)):
        said.append(
            f"The panel has not answered {pending:,} questions about these stories. `writebench run` "
            "would ask them; `writebench run --dry-run` gives the price."
        )
    return said


def _stories(placed: Placed) -> set[tuple[str, int, str]]:
    return {(model.key, *slot) for outline, model in placed for slot in outline.slots}
