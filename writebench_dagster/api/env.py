"""One model's drafts, each with its reward: through the ledger, and on no board."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

from writebench_dagster.api.env_settings import Flags, env_settings
from writebench_dagster.api.records import NOT_IN_JSON, Spending, Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.models.judges import Opinion, ask_panel
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import REFUSED, Piece, Prompt
from writebench_dagster.suites.base import Environment, Suite
from writebench_dagster.suites.broken import FLOOR, broken_flags, unanswered_as
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class Rollout:
    prompt_id: str
    rollout: int
    status: str
    flags: list[str]
    prompt: str
    completion: str | None
    metrics: Mapping[str, Any]  # under the original tool's names


@dataclass(frozen=True)
class MetricSummary:
    mean: float | None
    std: float | None  # the population's
    n: int


@dataclass(frozen=True, kw_only=True)
class Rollouts:
    judges: tuple[str, ...] = ()
    metrics: Mapping[str, MetricSummary] = field(default_factory=dict)
    rollouts: tuple[Rollout, ...] = ()
    notes: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)
    has_reused_drafts: bool = field(default=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True, kw_only=True)
class EnvResult(Spending, Rollouts):
    environment: str
    model: str

    def to_json(self) -> Any:
        whole = super().to_json()
        for row in whole["rollouts"]:
            row.update(row.pop("metrics"))
        return whole


class RollOut(Work[Rollouts]):
    def perform(self, workspace: OpenWorkspace, caller: Caller) -> Rollouts:
        """Write and score each prompt and iteration of the workspace's only suite and model."""
        setup = workspace.setup()
        setup.check()
        setup.data.pin()
        writer = setup.roster.writer(workspace.config.models[0])
        places = [(prompt, iteration) for prompt in setup.prompts.values() for iteration in setup.iterations]
        rows = caller.run(caller.together(_rollout(setup, caller, writer, *place) for place in places))
        return Rollouts(
            judges=tuple(judge.name for judge in setup.roster.panel),
            metrics=_summarize(rows),
            rollouts=tuple(rows),
            notes=tuple(setup.suite.notes),
            has_reused_drafts=any(
                t.reused for purpose, t in caller.tallies.items() if purpose.stage == "drafts"
            ),
        )


def run_environment(root: Path, flags: Flags, terms: Terms) -> EnvResult:
    found, spending = spend(env_settings(flags, root), RollOut(), terms)
    about = {"environment": flags.environment, "model": flags.writer["id"]}
    return EnvResult(**spending_fields(spending), **vars(found or Rollouts()), **about)


def rollout_metrics(suite: Suite[Any], piece: Piece, opinions: Mapping[str, Opinion]) -> dict[str, Any]:
    """Work out a draft's metrics. One that is empty or a refusal has only the floor for its reward."""
    assert isinstance(suite, Environment)
    assessments = {name: opinion.assessment for name, opinion in opinions.items()}
    # A raw reply is kept even if it cannot be read.
    replies = {
        name: "".join(o.text for o in each.outcomes.values()) or None for name, each in opinions.items()
    }
    metrics = suite.draft_metrics(piece, assessments, replies)
    if unanswered_as(suite, piece):
        metrics = {name: value if isinstance(value, list) else None for name, value in metrics.items()}
        metrics["reward"] = FLOOR if suite.floors_unanswered else None
    return metrics


async def _rollout(
    setup: SuiteSetup, caller: Caller, writer: Writer, prompt: Prompt, iteration: int
) -> Rollout:
    suite, panel = setup.suite, setup.roster.panel
    script = writer.script(prompt, iteration)
    written = await writer.write(caller, prompt, Purpose(setup.name, "drafts", writer.name, iteration))
    piece = written.piece
    unanswered = unanswered_as(suite, piece) if piece else REFUSED if written.status == "refused" else None
    if piece and not unanswered:
        opinions = await ask_panel(
            caller, panel, piece, Purpose(setup.name, "judgments", writer.name, iteration)
        )
    else:
        opinions = {judge.name: Opinion(None, {}) for judge in panel}
    metrics = rollout_metrics(suite, piece or Piece(prompt, iteration, ""), opinions)
    if not (piece or unanswered):
        metrics["reward"] = None
    flags = [*((*piece.flags, *broken_flags(suite, piece)) if piece else ()), *written.flags]
    flags += [flag for each in opinions.values() if each.assessment for flag in each.assessment.flags]
    completion = written.outcomes[-1].text if piece else None
    return Rollout(
        prompt.id,
        iteration,
        written.status,
        list(dict.fromkeys(flags)),
        script.turns[0].content,
        completion,
        metrics,
    )


def _summarize(rows: list[Rollout]) -> dict[str, MetricSummary]:
    """Summarize each numeric metric over the rows that have it."""
    summary = {}
    for name, example in rows[0].metrics.items():
        if not isinstance(example, list):
            values = [float(value) for row in rows if (value := row.metrics[name]) is not None]
            mean, spread = (fmean(values), pstdev(values)) if values else (None, None)
            summary[name] = MetricSummary(mean, spread, len(values))
    return summary
