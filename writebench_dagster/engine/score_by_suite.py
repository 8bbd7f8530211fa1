"""A person's own texts under a suite's rubric: through the ledger, and on no board."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings, settings_from
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.config.validation import nearest
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.judgments import STYLE, judge_piece
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.engine.score import free_metrics
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.scores import fill_missing_judges
from writebench_dagster.records import Assessment, Judgment, Piece, Prompt
from writebench_dagster.suites.registry import SUITES, suite_class

Verdict = tuple[Assessment | None, dict[str, Judgment]]


@dataclass(frozen=True)
class Submission:
    texts: Mapping[str, str]  # by file
    judges: Sequence[str]
    prompt_id: str | None
    brief: str | None


def settings_for(root: Path, suite: str | None, judges: Sequence[str]) -> Settings:
    """The folder's settings with one suite, switched on or not, and with the style judge to hand."""
    if suite is not None and suite not in SUITES:
        raise InputError(f"There is no suite called {suite!r}. {nearest(suite, SUITES)}")
    has_config = (root / CONFIG_NAME).is_file()
    if not has_config and (paid := [name for name in judges if name != STYLE]):
        raise InputError(
            f"--judge {paid[0]} must be a [[judges]] entry of {CONFIG_NAME}, and this folder has none. "
            f"Run `writebench init` to write one, or use --judge {STYLE}, which is free."
        )
    settings = load_settings(root / CONFIG_NAME) if has_config else settings_from({}, root)
    config = settings.config
    judged = (name for name in (*config.suites, *SUITES) if name in SUITES and suite_class(name).uses_judges)
    suite = suite or next(judged)
    if judges and not suite_class(suite).uses_judges:
        raise InputError(f"The {suite} suite is scored in code. Leave out --judge, or name another suite.")
    has_style = any(STYLE in (entry.name, entry.id) for entry in config.judges)
    style = ModelConfig.model_validate({"id": STYLE, "provider": "builtin"})
    entries = config.judges if has_style else [*config.judges, style]
    update = {"suites": {suite: config.suites.get(suite, {})}, "judges": entries}
    return replace(settings, config=config.model_copy(update=update))


def score_submission(caller: Caller, submission: Submission) -> list[dict[str, Any]]:
    """A row for each file: the free metrics, the suite's `score` and each judge's opinion."""
    bench = caller.workspace.bench()
    suite, prompt = bench.suite, _prompt(bench, submission)
    judges = list({(judge := _judge_named(bench, name)).key: judge for name in submission.judges}.values())
    pieces = [suite.from_text(prompt, 1, text) for text in submission.texts.values()]
    if any(judge.config.provider != "builtin" for judge in judges):
        bench.workspace.keep_suite_data(bench.name)
    verdicts = caller.run(caller.together(_verdicts(bench, caller, piece, judges) for piece in pieces))
    scores = _panel_scores(bench, verdicts)
    asked = prompt.seeded(1) if submission.prompt_id or submission.brief else ""
    rows = []
    for file, piece, given, score in zip(submission.texts, pieces, verdicts, scores, strict=True):
        row = {"file": file, **free_metrics(piece.text, suite.slop_lists, asked)}
        if not suite.uses_judges:
            in_code = suite.assess(piece if asked else replace(piece, prompt=Prompt("", "")), {})
            score = in_code.score if in_code else None
        opinions = [_opinion(judge, verdict) for judge, verdict in zip(judges, given, strict=True)]
        rows.append(row | {"suite": bench.name, "score": score, "flags": [*piece.flags], "judges": opinions})
    return rows


def _judge_named(bench: Bench, name: str) -> Model:
    own = [judge for judge in bench.panel if judge.name == name] if bench.suite.own_panel else []
    return own[0] if own else bench.judge_named(name)


def _prompt(bench: Bench, submission: Submission) -> Prompt:
    if submission.prompt_id is None:
        brief = submission.brief or bench.workspace.suite_data("score")["no_brief.txt"].strip()
        return bench.suite.adopt([Prompt("brief", brief)])[0]
    if submission.prompt_id not in bench.prompts:
        hint = nearest(submission.prompt_id, bench.prompts)
        raise InputError(f"{bench.name} has no prompt with the id {submission.prompt_id!r}. {hint}")
    return bench.prompts[submission.prompt_id]


async def _verdicts(bench: Bench, caller: Caller, piece: Piece, judges: Sequence[Model]) -> list[Verdict]:
    if not piece.text:
        return [(None, {}) for _ in judges]
    purpose = Purpose(bench.name, "score")
    return await caller.together(judge_piece(bench, caller, piece, judge, purpose) for judge in judges)


def _panel_scores(bench: Bench, verdicts: Sequence[Sequence[Verdict]]) -> list[float | None]:
    """As on a board, a text gains nothing by lacking a harsh judge."""
    given = [[assessment.score if assessment else np.nan for assessment, _ in row] for row in verdicts]
    filled = fill_missing_judges(np.array(given, dtype=float))
    known = [row[~np.isnan(row)] for row in filled]
    return [float(bench.suite.combine(row[None])[0]) if len(row) else None for row in known]


def _opinion(judge: Model, verdict: Verdict) -> dict[str, Any]:
    assessment, marks = verdict
    unjudged: dict[str, Any] = {"score": None, "criteria": {}, "values": {}, "flags": []}
    notes = {name: dict(note) for part in marks.values() for name, note in part.notes.items()}
    return {"judge": judge.name, **(asdict(assessment) if assessment else unjudged), "notes": notes}
