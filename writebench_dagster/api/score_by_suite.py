"""Score a person's own texts on a suite's rubric: through the ledger, and on no board."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from pathlib import Path

from writebench_dagster.api.records import Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.api.text_scores import JudgeScore, Scores, TextScore, TextsToScore, free_metrics
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings, settings_from
from writebench_dagster.config.schema import Config, ModelConfig
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import STYLE, Judge, ModelJudge, Opinion, ask_panel, opinion_scores
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.records import Piece, Prompt
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.suites.registry import DEFAULT_SUITE, kind_of, suite_class
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class Scoring(Work[tuple[TextScore, ...]]):
    to_score: TextsToScore

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> tuple[TextScore, ...]:
        setup, to_score = workspace.setup(), self.to_score
        suite, own_prompts = setup.suite, dict.fromkeys(each.prompt for each in to_score.texts)
        prompts = {own: _prompt(setup, to_score, own) for own in own_prompts}
        judges = list({(judge := _judge_named(setup, name)).key: judge for name in to_score.judges}.values())
        pieces = [suite.from_text(prompts[own], 1, text) for _, text, own in to_score.texts]
        if any(isinstance(judge, ModelJudge) for judge in judges):
            setup.data.pin()
        opinions = caller.run(caller.together(_opinions(setup, caller, piece, judges) for piece in pieces))
        rows = []
        for (file, _, own), piece, given, panel in zip(
            to_score.texts, pieces, opinions, opinion_scores(suite, opinions), strict=True
        ):
            asked = prompts[own].seeded(1) if to_score.prompt_id or to_score.brief or own else ""
            score = None if isnan(panel) else float(panel)
            if not isinstance(suite, JudgedSuite):
                in_code = suite.assess(piece if asked else replace(piece, prompt=Prompt("", "")), {})
                score = in_code.score if in_code else None
            row = free_metrics(file, piece.text, suite.slop_lists, asked)
            by_judge = tuple(_judge_score(name, opinion) for name, opinion in given.items())
            flags = (*piece.flags, *suite.failed_checks(piece))
            rows.append(replace(row, suite=setup.name, score=score, flags=flags, judges=by_judge))
        return tuple(rows)


def score_by_suite(root: Path, to_score: TextsToScore, terms: Terms) -> Scores:
    rows, spending = spend(_settings(root, to_score.suite, to_score.judges), Scoring(to_score), terms)
    return Scores(**spending_fields(spending), rows=rows or ())


def _settings(root: Path, suite: str | None, judges: Sequence[str]) -> Settings:
    """Read the folder's settings with one suite, switched on or not, and with the style judge to hand."""
    has_config = (root / CONFIG_NAME).is_file()
    if not has_config and (paid := [name for name in judges if name != STYLE]):
        raise InputError(
            f"--judge {paid[0]} must be a [[judges]] entry of {CONFIG_NAME}, and this folder has none. "
            f"Run `writebench init` to write one, or use --judge {STYLE}, which is free."
        )
    settings = load_settings(root / CONFIG_NAME) if has_config else settings_from({}, root)
    config = settings.config
    suite = suite or next((name for name in config.suites if _is_judged(config, name)), DEFAULT_SUITE)
    if not _is_judged(config, suite) and judges:
        raise InputError(f"The {suite} suite is scored in code. Leave out --judge, or name another suite.")
    has_style = any(STYLE in (entry.name, entry.id) for entry in config.judges)
    style = ModelConfig.model_validate({"id": STYLE, "provider": "builtin"})
    entries = config.judges if has_style else [*config.judges, style]
    return settings.changed(suites={suite: config.suites.get(suite, {})}, judges=entries)


def _is_judged(config: Config, suite: str) -> bool:
    return issubclass(suite_class(kind_of(config, suite)), JudgedSuite)


def _judge_named(setup: SuiteSetup, name: str) -> Judge:
    has_own_panel = isinstance(setup.suite, JudgedSuite) and setup.suite.own_panel
    own = [judge for judge in setup.roster.panel if judge.name == name] if has_own_panel else []
    return own[0] if own else setup.roster.judge_named(name)


def _prompt(setup: SuiteSetup, to_score: TextsToScore, own: str) -> Prompt:
    """The prompt that the flags name, or else the text's own."""
    if to_score.prompt_id is None:
        if columns := setup.suite.judges_columns if to_score.judges else ():
            if same := [p for p in setup.prompts.values() if p.text == (to_score.brief or own)]:
                return same[0]
            raise InputError(
                f"The judges of {setup.name} go by each prompt's {' and '.join(columns)}. "
                "Say which prompt the texts answer, with --prompt ID."
            )
        brief = to_score.brief or own or bundled_files("score")["no_brief.txt"].strip()
        return setup.suite.adopt([Prompt("brief", brief)])[0]
    if to_score.prompt_id not in setup.prompts:
        hint = nearest(to_score.prompt_id, setup.prompts)
        raise InputError(f"{setup.name} has no prompt with the id {to_score.prompt_id!r}. {hint}")
    return setup.prompts[to_score.prompt_id]


async def _opinions(
    setup: SuiteSetup, caller: Caller, piece: Piece, judges: Sequence[Judge]
) -> dict[str, Opinion]:
    if not piece.text:
        return {judge.name: Opinion(None, {}) for judge in judges}
    return await ask_panel(caller, judges, piece, Purpose(setup.name, "score"))


def _judge_score(judge: str, opinion: Opinion) -> JudgeScore:
    found, notes = opinion.assessment, {name: dict(note) for name, note in opinion.notes.items()}
    if found is None:
        return JudgeScore(judge, None, {}, {}, (), notes)
    return JudgeScore(judge, found.score, dict(found.criteria), dict(found.values), found.flags, notes)
