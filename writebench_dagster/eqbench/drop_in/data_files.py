"""The suite options that stand for the original tools' file flags and data folders."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.longform_runs import LONGFORM
from writebench_dagster.errors import InputError
from writebench_dagster.suites.longform.chapters import CHAPTERS, MOST_CHAPTERS

DATA = Path("data")
CREATIVE_FILES = {
    "prompts": CREATIVE.prompts_name,
    "criteria_file": CREATIVE.data_marker,
    "negative_criteria_file": "negative_criteria.txt",
    "judge_prompt_file": "creative_writing_judging_prompt.txt",
    "pairwise_prompt_file": "pairwise_prompt.txt",
}
_NOT_COMPARABLE = "The result is not comparable with the public board."


def creative_options(
    given: Mapping[str, Path | None], has_elo: bool, warn: Callable[[str], None]
) -> dict[str, Any]:
    """A usual file that is not at hand gives way to ours, even when a flag names it. Any other must exist."""
    options: dict[str, Any] = {"protocol": "eqbench"} | ({} if has_elo else {"pairwise_calls": 0})
    lacking, own = [], []
    for key, name in CREATIVE_FILES.items():
        usual = (DATA / name).resolve()
        path = (given.get(key) or usual).expanduser().resolve()
        if path != usual:
            options[key] = str(path)
            own.append(str(given[key]))
        elif path.exists():
            options[key] = str(path)
        elif has_elo or key != "pairwise_prompt_file":
            lacking.append(name)
    if lacking:
        where = f"data/ lacks {', '.join(lacking)}" if DATA.is_dir() else "There is no data/ folder here"
        kept = f", but for {', '.join(own)}" if own else ""
        warn(f"{where}, so WriteBench's own prompts and rubric stand in{kept}. {_NOT_COMPARABLE}")
    elif (DATA / CREATIVE.data_marker).exists():
        options["eqbench_data"] = str(DATA.resolve())
    return options


def chapters_asked(variables: Mapping[str, str]) -> int:
    text = variables.get("NUM_CHAPTERS", "").strip() or str(CHAPTERS)
    if not (text.isdecimal() and 1 <= int(text) <= MOST_CHAPTERS):
        raise InputError(
            f"NUM_CHAPTERS must be a whole number from 1 to {MOST_CHAPTERS}. Correct it, or unset it."
        )
    return int(text)


def longform_options(folder: Path, warn: Callable[[str], None]) -> dict[str, Any]:
    found = folder.expanduser().resolve()
    if any((each / LONGFORM.data_marker).exists() for each in (found, found / DATA)):
        return {"eqbench_data": str(found)}
    if found != DATA.resolve() or (found / LONGFORM.prompts_name).exists():
        raise InputError(
            f"{folder} has no {LONGFORM.data_marker}. Give --data-dir longform-writing-bench's data folder."
        )
    warn(f"There is no longform data/ folder here, so WriteBench's own prompts stand in. {_NOT_COMPARABLE}")
    return {}
