"""The shape of creative_bench_runs.json."""

import re
from collections.abc import Sequence

from writebench_dagster.eqbench.fields import Fields
from writebench_dagster.eqbench.history import Run, Story, judgment_from
from writebench_dagster.eqbench.runs_file import Json, RunsFormat
from writebench_dagster.records import Prompt
from writebench_dagster.suites.creative import EQBENCH_CRITERIA, EQBENCH_PROMPTS, Creative
from writebench_dagster.suites.rubric_suite import PART


class CreativeRuns(RunsFormat):
    suite = Creative.kind
    file_name = "creative_bench_runs.json"
    tasks_key = "creative_tasks"
    score_keys = ("creative_score_0_20", "eqbench_creative_score")
    parts = (PART,)
    turns = 1
    holds_a_panel = False
    data_marker = EQBENCH_CRITERIA
    prompts_name = EQBENCH_PROMPTS

    def key(self, run_id: str, model: str) -> str:
        return f"{run_id}__{re.sub(r'[^a-zA-Z0-9_-]+', '_', model)}"

    def read_task(self, task: Fields, iteration: int, prompt_id: str, judges: list[str]) -> Story | None:
        for modifier, result in task.inner("results_by_modifier").each():
            text = result.text("model_response")
            if text.strip() and result.values.get("generation_failed") not in (True, "true", "True"):
                if not task.text("base_prompt").strip():
                    raise task.fault("is missing", "base_prompt")
                found = judgment_from(result.text("raw_judge_text"), result.inner("judge_scores").numbers())
                judgments = {(judges[0] if judges else "", PART): found} if found else {}
                return Story(
                    Prompt(prompt_id, task.text("base_prompt")), iteration, (text,), modifier, judgments
                )
        return None

    def task(self, story: Story, judges: Sequence[str]) -> Json:
        judgment = story.judgments.get((judges[0], PART))
        result: Json = {"generation_failed": not story.replies}
        result |= {"model_response": story.replies[0]} if story.replies else {"error_message": story.error}
        if judgment and self.is_judged(story, judges):
            result |= {"judge_scores": dict(judgment.scores), "raw_judge_text": judgment.reply}
        # The original picks a task up from its status.
        status = "completed" if "judge_scores" in result else "generated" if story.replies else "initialized"
        return {
            "base_prompt": story.prompt.text,
            "seed_modifiers": [story.modifier or ""],
            "status": status,
            "error": story.error,
            "results_by_modifier": {story.modifier or "": result},
        }

    def about(self, run: Run, iterations: int) -> Json:
        return {}


CREATIVE = CreativeRuns()
