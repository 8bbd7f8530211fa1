"""The config and prompts that an import needs, written from what its files hold."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from writebench_dagster.config.load import variables_in
from writebench_dagster.eqbench.elo_file import anchors_for
from writebench_dagster.eqbench.endpoints import endpoint
from writebench_dagster.eqbench.placement import board_name
from writebench_dagster.eqbench.rewriting import encoded, write_entries
from writebench_dagster.eqbench.survey import FORMATS, Outline, Survey
from writebench_dagster.errors import InputError
from writebench_dagster.readers.prompts import read_prompts
from writebench_dagster.records import Prompt
from writebench_dagster.store.imports import text_fingerprint
from writebench_dagster.suites.registry import suite_class

_HEAD = """\
# Written by `writebench import`. Imported models are on the board without being listed here.
# To add a model, fill in an entry like the one below, and then:
#   writebench run --dry-run     what it would cost
#   writebench run

# budget_usd = 25                # the most that one run may spend

# [[models]]
# id = "deepseek/deepseek-v3.2"
# provider = "{provider}"
"""


def prompts_name(suite: str, in_use: str | None = None) -> str:
    """Never the file in use, to which a new prompt would be a cost for every model."""
    name = f"imported-{suite}-prompts.json"
    return name.replace(".json", "-2.json") if in_use and Path(in_use).name == name else name


def write_prompts(path: Path, prompts: Sequence[Prompt]) -> None:
    def entry(prompt: Prompt) -> dict[str, Any]:
        about = {"category": prompt.category, "title": prompt.title, "writing_prompt": prompt.text}
        return about | {"seed_modifiers": list(prompt.modifiers)}

    write_entries(path, ((prompt.id, encoded(entry(prompt))) for prompt in prompts))


def panel_of(outlines: Sequence[Outline]) -> list[str]:
    """The judge of the most stories, and any other that judged the same models."""
    judged: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for outline in outlines:
        for judge in outline.judges:
            judged[judge].update((outline.model, story.opening) for story in outline.stories)
    most = max(judged.values(), key=len)
    models = {model for model, _ in most}
    return [
        judge
        for judge, stories in judged.items()
        if {model for model, _ in stories} == models and 2 * len(stories & most) > len(most)
    ]


def data_at_hand(root: Path, kind: str) -> list[Prompt] | None:
    """The prompts in the original tool's data folder, if that is here."""
    runs_format = FORMATS[kind]
    if (root / "data" / runs_format.data_marker).is_file():
        with suppress(InputError):
            return read_prompts(root / "data" / runs_format.prompts_name)
    return None


def prepare_suite(root: Path, found: Survey, kind: str, prompts: Sequence[Prompt]) -> dict[str, Any]:
    """The options under which these stories are on the board. It writes the prompts file that they name."""
    table: dict[str, Any] = {"iterations": max(s.iteration for o in found.outlines(kind) for s in o.stories)}
    at_hand = data_at_hand(root, kind)
    if at_hand:
        table["eqbench_data"] = "data"
    elif kind not in found.by_our_formula:
        table["data_version"] = 1
    if {text_fingerprint(p.text) for p in at_hand or ()} != {text_fingerprint(p.text) for p in prompts}:
        table["prompts"] = prompts_name(kind)
        write_prompts(root / table["prompts"], prompts)
    if "protocol" in suite_class(kind).Options.model_fields:
        table["protocol"] = "eqbench"
        table |= {"anchors": anchors} if (anchors := anchors_for(found.norms)) else {}
    return table


def new_config(
    root: Path, panels: Mapping[str, Sequence[str]], tables: Mapping[str, Mapping[str, Any]]
) -> str:
    variables = variables_in(root)
    providers = {role.lower(): found for role in ("TEST", "JUDGE") if (found := endpoint(variables, role))}
    judges = list(dict.fromkeys(judge for panel in panels.values() for judge in panel))
    sections = [_HEAD.format(provider="test" if "test" in providers else "openrouter")]
    sections += [section(f"[providers.{name}]", table) for name, table in providers.items()]
    for judge in judges:
        entry = {"id": judge, "provider": "judge" if "judge" in providers else "openrouter"}
        entry |= {"name": board_name(judge)} if board_name(judge) != judge else {}
        remark = "" if "judge" in providers else "  # the files do not say where it was served"
        sections.append(section(f"[[judges]]{remark}", entry))
    for suite, table in tables.items():
        own = {"judges": list(map(board_name, panels[suite]))} if len(panels[suite]) < len(judges) else {}
        sections.append(section(f"[suites.{suite}]", {**table, **own}))
    return "\n".join(sections)


def section(heading: str, table: Mapping[str, Any]) -> str:
    return "".join([f"{heading}\n", *(f"{key} = {toml_value(value)}\n" for key, value in table.items())])


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items()) + " }"
        )
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
