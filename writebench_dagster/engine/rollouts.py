"""One model's drafts, each with its reward: through the ledger, and on no board."""

from statistics import fmean, pstdev
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.engine.writers import write
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import Assessment, Piece, Prompt

Row = dict[str, Any]


def roll_out(caller: Caller) -> list[Row]:
    """A row for each prompt and iteration of the workspace's only suite and model."""
    bench = caller.workspace.bench()
    bench.check()
    bench.workspace.keep_suite_data(bench.name)
    places = [(prompt, iteration) for prompt in bench.prompts.values() for iteration in bench.iterations]
    return caller.run(caller.together(_rollout(bench, caller, *place) for place in places))


def summarize(rows: list[Row]) -> dict[str, Row]:
    """Each numeric metric's mean and population standard deviation, over the rows that have it."""
    summary = {}
    for name, example in rows[0]["metrics"].items():
        if not isinstance(example, list):
            values = [float(value) for row in rows if (value := row["metrics"][name]) is not None]
            mean, spread = (fmean(values), pstdev(values)) if values else (None, None)
            summary[name] = {"mean": mean, "std": spread, "n": len(values)}
    return summary


async def _rollout(bench: Bench, caller: Caller, prompt: Prompt, iteration: int) -> Row:
    model = bench.writer(bench.workspace.config.models[0])
    drafting = Purpose(bench.name, "drafts", model.name, iteration)
    written = await caller.admit(
        model, drafting, lambda: write(bench, caller, model, prompt, iteration, True)
    )
    piece = written.piece
    if piece is None:
        unjudged: dict[str, None] = dict.fromkeys(judge.name for judge in bench.panel)
        blank = bench.suite.draft_metrics(Piece(prompt, iteration, ""), unjudged, unjudged)
        metrics = {name: value if isinstance(value, list) else None for name, value in blank.items()}
        opinions = []
    else:
        judging = Purpose(bench.name, "judgments", model.name, iteration)
        opinions = await caller.together(_opinion(bench, caller, piece, j, judging) for j in bench.panel)
        by_judge = dict(zip((judge.name for judge in bench.panel), opinions, strict=True))
        assessments = {name: assessment for name, (assessment, _) in by_judge.items()}
        metrics = bench.suite.draft_metrics(
            piece, assessments, {n: reply for n, (_, reply) in by_judge.items()}
        )
    judges_flags = [flag for assessment, _ in opinions if assessment for flag in assessment.flags]
    return {
        "prompt_id": prompt.id,
        "rollout": iteration,
        "status": written.status,
        "flags": list(dict.fromkeys([*(piece.flags if piece else ()), *written.flags, *judges_flags])),
        "metrics": metrics,
        "prompt": bench.scripts[prompt.id, iteration].turns[0].content,
        "completion": written.outcomes[-1].text if piece else None,
    }


async def _opinion(
    bench: Bench, caller: Caller, piece: Piece, judge: Model, purpose: Purpose
) -> tuple[Assessment | None, str | None]:
    """The judge's assessment and its raw reply, which is kept even if it cannot be read."""
    suite = bench.suite
    (question,) = suite.questions(piece, typed=False)
    request = Request(judge, question.messages)
    outcome = await caller.admit(
        judge,
        purpose,
        lambda: caller.ask(request, purpose, lambda a: suite.read(piece, question, a), suite.judge_tokens),
    )
    assessment = suite.assess(piece, {question.part: outcome.value}) if outcome.value else None
    return assessment, outcome.text or None
