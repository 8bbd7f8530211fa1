"""The shape of longform_bench_runs.json."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.eqbench.fields import Fields
from writebench_dagster.eqbench.history import Run, Story, judgment_from
from writebench_dagster.eqbench.runs_file import Json, RunsFormat
from writebench_dagster.records import Prompt
from writebench_dagster.store.imports import ImportedJudgment
from writebench_dagster.suites.longform.chapters import CHAPTERS
from writebench_dagster.suites.longform.materials import EQBENCH_FIRST_TURN, EQBENCH_PROMPTS
from writebench_dagster.suites.longform.suite import FINAL, PLANNING_TURNS, Longform, LongformOptions
from writebench_dagster.suites.rubric_files import mean_by_name

_OF_ONE_JUDGE = (
    "chapter_judge_scores",
    "chapter_raw_judge_text",
    "final_judge_scores",
    "final_raw_judge_texts",
)
# Later versions take a panel, and list the same four values judge by judge.
_OF_A_PANEL = (
    "chapter_judges_scores",
    "chapter_raw_judges_text",
    "final_judges_scores",
    "final_raw_judges_texts",
)


class LongformRuns(RunsFormat):
    suite = Longform.kind
    file_name = "longform_bench_runs.json"
    tasks_key = "longform_tasks"
    score_keys = ("overall_score_0_20", "eqbench_longform_score_0_100")
    holds_a_panel = True
    data_marker = EQBENCH_FIRST_TURN
    prompts_name = EQBENCH_PROMPTS

    def __init__(self, chapters: int = CHAPTERS) -> None:
        self.chapters = {str(number): f"chapter {number}" for number in range(1, chapters + 1)}
        self.parts = (*self.chapters.values(), FINAL)
        self.turns = PLANNING_TURNS + chapters

    def for_suite(self, options: SuiteOptions) -> "LongformRuns":
        assert isinstance(options, LongformOptions)
        return LongformRuns(options.chapters)

    def key(self, run_id: str, model: str) -> str:
        return f"{run_id}_{re.sub(r'[^a-zA-Z0-9_/-]+', '_', model)}"

    def read_task(self, task: Fields, iteration: int, prompt_id: str, judges: list[str]) -> Story | None:
        steps = task.inner("step_outputs")
        if str(self.turns + 1) in steps.values:
            raise steps.fault(f"has more than the {len(self.chapters)} chapters that WriteBench reads")
        replies = tuple(takewhile(str.strip, (steps.text(str(n)) for n in range(1, self.turns + 1))))
        if not replies:
            return None
        judgments: dict[tuple[str, str], ImportedJudgment] = {}
        for number, judge in enumerate(judges or [""], 1):
            own = task
            if len(judges) > 1:
                found = (task.listed(key).values.get(str(number)) for key in _OF_A_PANEL)
                own = Fields(dict(zip(_OF_ONE_JUDGE, found, strict=True)), task.place)
            judgments |= {
                (judge, part): judgment for part, judgment in _judgments(own, self.chapters).items()
            }
        return Story(_prompt(task, prompt_id), iteration, replies, "", judgments)

    def task(self, story: Story, judges: Sequence[str]) -> Json:
        each = [{p: j for p in self.parts if (j := story.judgments.get((judge, p)))} for judge in judges]
        pooled = {
            part: ImportedJudgment(found[0].reply, mean_by_name(judgment.scores for judgment in found))
            for part in self.parts
            if (found := [own[part] for own in each if part in own])
        }
        is_written = len(story.replies) == self.turns
        status = "completed" if self.is_judged(story, judges) else "generated" if is_written else "generating"
        prompt = story.prompt
        task = {
            "writing_prompt": {
                "category": prompt.category,
                "title": prompt.title,
                "writing_prompt": prompt.text,
            },
            "status": status,
            "current_step": len(story.replies),
            "error_message": story.error,
            "step_outputs": {str(number): reply for number, reply in enumerate(story.replies, 1)},
            **dict(zip(_OF_ONE_JUDGE, _four_values(pooled, self.chapters), strict=True)),
        }
        if len(judges) > 1:
            values = (_four_values(own, self.chapters) for own in each)
            task |= dict(zip(_OF_A_PANEL, map(list, zip(*values, strict=True)), strict=True))
        return task

    def about(self, run: Run, iterations: int) -> Json:
        return {"run_id_base": run.run_id, "iterations": iterations}

    def results(self, scores: Sequence[float], run: Run) -> Json:
        counts = {"num_tasks_scored": len(scores), "num_tasks_total": len(run.stories)}
        return super().results(scores, run) | counts


def _prompt(task: Fields, prompt_id: str) -> Prompt:
    about = task if isinstance(task.values.get("writing_prompt"), str) else task.inner("writing_prompt")
    if not about.text("writing_prompt").strip():
        raise task.fault("is missing", "writing_prompt")
    return Prompt(prompt_id, about.text("writing_prompt"), about.label("category"), about.label("title"))


def _judgments(task: Fields, parts: Mapping[str, str]) -> dict[str, ImportedJudgment]:
    scores, replies = (task.inner(key) for key in _OF_ONE_JUDGE[:2])
    found = {part: judgment_from(replies.text(n), scores.inner(n).numbers()) for n, part in parts.items()}
    scores, replies = (task.listed(key) for key in _OF_ONE_JUDGE[2:])
    finals = [s for _, each in scores.each() if (s := each.numbers())]
    # Several readings of the whole story count as their mean, which no one reply states.
    found[FINAL] = judgment_from(replies.text("1") if len(scores.values) < 2 else "", mean_by_name(finals))
    return {part: judgment for part, judgment in found.items() if judgment}


def _four_values(
    judgments: dict[str, ImportedJudgment], parts: Mapping[str, str]
) -> tuple[Json, Json, list[Json], list[str]]:
    chapters = {number: judgments[part] for number, part in parts.items() if part in judgments}
    finals = [judgments[FINAL]] if FINAL in judgments else []
    return (
        {number: dict(judgment.scores) for number, judgment in chapters.items()},
        {number: judgment.reply for number, judgment in chapters.items()},
        [dict(judgment.scores) for judgment in finals],
        [judgment.reply for judgment in finals],
    )


LONGFORM = LongformRuns()
