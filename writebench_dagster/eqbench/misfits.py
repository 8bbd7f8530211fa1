"""Say what of an import the config keeps off the board, and the key that would let it on."""

from collections.abc import Sequence

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.board_notes import listed
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.sources import judge_label, text_fingerprint
from writebench_dagster.eqbench.starter import prompts_name, toml_value
from writebench_dagster.eqbench.survey import Outline, Survey
from writebench_dagster.providers.types import Model

Placed = Sequence[tuple[Outline, Model]]


def strays(bench: Bench, placed: Placed) -> set[tuple[str, int, str]]:
    """Find the stories whose prompts the suite lacks, each as a model key, iteration and prompt."""
    fingerprints = {text_fingerprint(prompt.text) for prompt in bench.prompts.values()}
    return {story for story in _stories(placed) if story[2] not in fingerprints}


def misfits(bench: Bench, placed: Placed) -> list[str]:
    table, stories = f"[suites.{bench.name}]", _stories(placed)
    said = []
    if stray := strays(bench, placed):
        limit = ", and remove limit" if bench.options.limit else ""
        said.append(
            f"{len(stray):,} of {len(stories):,} stories answer prompts that {table} does not have. "
            f'Set prompts = "{prompts_name(bench.name, bench.options.prompts)}" there{limit}, or set '
            "eqbench_data to the data folder that they came from."
        )
    if later := [iteration for _, iteration, _ in stories if iteration > len(bench.iterations)]:
        said.append(
            f"{len(later):,} stories are from later iterations. Set iterations = {max(later)} in {table}."
        )
    shown = {model.key for model in bench.models}
    if hidden := list(dict.fromkeys(model.name for _, model in placed if model.key not in shown)):
        said.append(
            f"{table} lists its models. Add {listed(map(toml_value, hidden), 20)} to that list, or remove it."
        )
    panel = {judge_label(judge) for judge in bench.panel}
    for judge in sorted({judge for outline, _ in placed for judge in outline.judges} - panel):
        models = dict.fromkeys(model.name for outline, model in placed if judge in outline.judges)
        said.append(
            f"{listed(models, 3)}: judged by {judge}, which is not on the panel ({listed(sorted(panel))}). "
            f"To use its judgments, give a [[judges]] entry id = {toml_value(judge)}, and make that the "
            f"panel of {table}."
        )
    if not bench.suite.takes_imports:
        said.append(
            f"Imported judgments do not answer your own rubric. To use them, remove rubric from {table}."
        )
    return said


def remarks(bench: Bench, found: Survey, placed: Placed) -> list[str]:
    """What is on the board, but not as a run here would have made it."""
    evidence, keys = Evidence(bench), {model.key for _, model in placed}
    models = [model for model in bench.models if model.key in keys]
    said = []
    prompts = {text_fingerprint(prompt.text): prompt for prompt in bench.prompts.values()}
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
    judgments = [coverage for model in models for coverage in evidence.coverage(model, "judgments").values()]
    if unread := sum(coverage.given_up for coverage in judgments):
        said.append(
            f"{unread:,} judgments cannot be read against this suite's criteria, and count as missing. "
            "If they used other criteria, set criteria_file or eqbench_data; `run --retry-failed` asks again."
        )
    pairs = [coverage for model in models for coverage in evidence.coverage(model, "matchups").values()]
    if pending := sum(coverage.pending for coverage in (*judgments, *pairs)):
        said.append(
            f"The panel has not answered {pending:,} questions about these stories. `writebench run` "
            "would ask them; `writebench run --dry-run` gives the price."
        )
    return said


def _stories(placed: Placed) -> set[tuple[str, int, str]]:
    return {(model.key, *slot) for outline, model in placed for slot in outline.slots}
