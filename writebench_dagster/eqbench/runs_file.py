"""What the creative and the longform runs files have in common."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import fmean, pstdev
from typing import Any, ClassVar

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.eqbench.fields import Fields
from writebench_dagster.eqbench.history import Run, Story

Json = dict[str, Any]
RESAMPLES = 500


class RunsFormat(ABC):
    suite: ClassVar[str]
    file_name: ClassVar[str]
    tasks_key: ClassVar[str]
    score_keys: ClassVar[tuple[str, str]]  # on 0-20 and on 0-100
    parts: tuple[str, ...]  # what a judge is asked about one story
    turns: int
    holds_a_panel: ClassVar[bool]  # whether one run can have several judges
    data_marker: ClassVar[str]  # a file that shows a folder to be this tool's data
    prompts_name: ClassVar[str]

    def for_suite(self, options: SuiteOptions) -> "RunsFormat":
        """Give the format of the stories that a suite with these options writes."""
        return self

    @abstractmethod
    def key(self, run_id: str, model: str) -> str: ...

    @abstractmethod
    def read_task(self, task: Fields, iteration: int, prompt_id: str, judges: list[str]) -> Story | None: ...

    @abstractmethod
    def task(self, story: Story, judges: Sequence[str]) -> Json:
        """The keys of a task that are this format's own."""

    @abstractmethod
    def about(self, run: Run, iterations: int) -> Json:
        """The keys of a run that are this format's own."""

    def read(self, key: str, fields: Fields) -> Run:
        model = fields.required("test_model")
        run_id = fields.label("run_id_base") or key.removesuffix(self.key("", model))
        stories, left_out = [], Counter[str]()
        for iteration, tasks in fields.inner(self.tasks_key).by_iteration():
            for prompt_id, task in tasks.each():
                story = self.read_task(task, iteration, prompt_id, _judges(task) or _judges(fields))
                if story:
                    stories.append(story)
                left_out["failed or unstarted tasks, which hold no story"] += not story
                others = len(task.inner("results_by_modifier").values) - 1
                left_out["further stories of a task with several seed modifiers"] += max(others, 0)
        return Run(model, run_id, _judges(fields), stories, fields.label("start_time"), +left_out)

    def is_judged(self, story: Story, judges: Sequence[str]) -> bool:
        found = (story.judgments.get((judge, part)) for judge in judges for part in self.parts)
        return all(judgment and (judgment.scores or judgment.reply) for judgment in found)

    def written(
        self, run: Run, is_complete: bool, stored: Json | None = None, before: Sequence[Story] = ()
    ) -> Json:
        """The run's entry, laid over the `stored` one, of which `before` are the stories."""
        stored, now = stored or {}, datetime.now().isoformat()
        tasks = {key: dict(each or {}) for key, each in (stored.get(self.tasks_key) or {}).items()}
        earlier = {story.place: story for story in before}
        for story in run.stories:
            if (old := earlier.get(story.place)) and _adds_nothing(story, old):
                continue
            of_iteration = tasks.setdefault(str(story.iteration), {})
            of_iteration[story.prompt.id] = {
                "prompt_id": story.prompt.id,
                "iteration_index": story.iteration,
                "start_time": None,
                "end_time": None,
                **(of_iteration.get(story.prompt.id) or {}),
                "test_model": run.model,
                **_judge_keys(run.judges),
                **self.task(story, run.judges),
            }
        results = dict(stored.get("results") or {})
        scores = [s.score for s in run.stories if s.score is not None and self.is_judged(s, run.judges)]
        results["benchmark_results"] = (results.get("benchmark_results") or {}) | self.results(scores, run)
        entry = {"test_model": run.model, "start_time": run.started or now, **stored}
        entry |= {**_judge_keys(run.judges), **self.about(run, max(map(int, tasks), default=1))}
        entry |= {
            "status": "completed" if is_complete else "running",
            self.tasks_key: tasks,
            "results": results,
        }
        return ({"end_time": now} if is_complete else {}) | entry

    def results(self, scores: Sequence[float], run: Run) -> Json:
        """With no score, the score keys hold null: a zero would be taken for a result."""
        low, high = self.score_keys
        if not scores:
            return {low: None, high: None, "bootstrap_analysis": {"error": "no story has a score"}}
        mean = fmean(scores)
        spread = _bootstrap([score / 5 for score in scores])
        return {low: round(mean / 5, 2), high: round(mean, 2), "bootstrap_analysis": spread}


def _judges(fields: Fields) -> list[str]:
    panel = fields.listed("judge_models")
    return list(filter(None, [panel.label(key) for key in panel.values] or [fields.label("judge_model")]))


def _judge_keys(judges: Sequence[str]) -> Mapping[str, Any]:
    return {"judge_model": judges[0]} | ({"judge_models": list(judges)} if len(judges) > 1 else {})


def _adds_nothing(story: Story, old: Story) -> bool:
    """Then the stored task stays as it is, so that a failed call never erases an earlier result."""
    is_known = all(old.judgments.get(key) == judgment for key, judgment in story.judgments.items())
    return is_known and len(story.replies) <= len(old.replies)


def _bootstrap(scores: Sequence[float]) -> Json:
    chance = random.Random(0)
    means = sorted(fmean(chance.choices(scores, k=len(scores))) for _ in range(RESAMPLES))
    return {
        "original": round(fmean(scores), 2),
        "bootstrap_mean": round(fmean(means), 4),
        "bootstrap_std": round(pstdev(means), 4),
        "standard_error": round(pstdev(means), 4),
        "ci_lower": round(means[RESAMPLES // 40], 2),
        "ci_upper": round(means[-1 - RESAMPLES // 40], 2),
        "confidence_level": 0.95,
        "n_bootstrap": RESAMPLES,
    }
