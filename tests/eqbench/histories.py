"""Small files in EQ-Bench's shapes, built without the code under test."""

import json
import random
import re

from tests.support.provider import FLAWS, prose
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.suites.creative import EQBENCH_PAIR_RUBRIC
from writebench_dagster.suites.rubric_files import parse_criteria

RUNS, ELO, LONG = "creative_bench_runs.json", "elo_results.json", "longform_bench_runs.json"
RUBRIC = parse_criteria(bundled_files("creative")["v1/rubric.txt"], "rubric").rubric.criteria
PROMPTS = {
    str(number): {
        "writing_prompt": f"Write about {subject}. <SEED>",
        "seed_modifiers": ["Set it at dawn.", "Set it at dusk."],
    }
    for number, subject in enumerate(("a ferry", "a locksmith", "a flood"), 1)
}


def quality(model):
    level = re.search(r"w-(\d+)", model)
    return int(level[1]) / 100 if level else 0.2


def story(model, prompt_id, iteration, take=""):
    chance = random.Random(f"{model} {prompt_id} {iteration} {take}")
    return f"[[q={quality(model)}]] Café “{prose(chance, 60)}”"


def task(model, prompt_id, iteration, judge="judge", take="", merit=None):
    merit = 20 * quality(model) if merit is None else merit
    scores = {name: 20 - merit if FLAWS.match(name) else merit for name in RUBRIC}
    modifier = PROMPTS[prompt_id]["seed_modifiers"][iteration - 1]
    result = {
        "model_response": story(model, prompt_id, iteration, take),
        "generation_failed": False,
        "judge_scores": scores,
        "raw_judge_text": "[Scores]\n" + "\n".join(f"{name}: {score:g}" for name, score in scores.items()),
    }
    return {
        "prompt_id": prompt_id,
        "base_prompt": PROMPTS[prompt_id]["writing_prompt"],
        "seed_modifiers": [modifier],
        "iteration_index": iteration,
        "test_model": model,
        "judge_model": judge,
        "status": "completed",
        "results_by_modifier": {modifier: result},
    }


def run(model, iterations=1, judge="judge", started="2025-03-01", **varied):
    tasks = {
        str(i): {id_: task(model, id_, i, judge, **varied) for id_ in PROMPTS}
        for i in range(1, iterations + 1)
    }
    about = {"test_model": model, "judge_model": judge, "start_time": started, "status": "completed"}
    return about | {"creative_tasks": tasks}


def runs(*models, **varied):
    return {f"old__{model}": run(model, **varied) for model in models}


def comparison(test, neighbour, item, is_test_first, **pair):
    is_first_better = (quality(test) > quality(neighbour)) == is_test_first
    return {
        "item_id": item,
        "pair": {"test_model": test, "neighbor_model": neighbour, **pair},
        "order": "A0493:test / A0488:other" if is_test_first else "A0493:other / A0488:test",
        "judge_response": dict.fromkeys(
            EQBENCH_PAIR_RUBRIC.weights, "A0493++" if is_first_better else "A0488++"
        ),
    }


def ratings(*models, iterations=1):
    """In the Glicko shape: each model meets the one before it, on every prompt, in both orders."""
    found = {}
    for number, model in enumerate(models):
        stored = {
            str(i): {
                "items": {id_: story(model, id_, i) for id_ in PROMPTS},
                "item_scores": dict.fromkeys(PROMPTS, 20 * quality(model)),
            }
            for i in range(1, iterations + 1)
        }
        rows = [
            comparison(model, models[number - 1], id_, is_first)
            for id_ in (PROMPTS if number else ())
            for is_first in (True, False)
        ]
        found[model] = {"elo": 1200, "best_iteration": str(iterations), "iterations": stored}
        found[model]["elo_analysis"] = {"pairwise_comparisons": rows}
    return found


def save(space, name, value):
    (space.root / name).parent.mkdir(parents=True, exist_ok=True)
    (space.root / name).write_text(json.dumps(value, indent=2), encoding="utf-8")
    return name


def load(space, name):
    return json.loads((space.root / name).read_text(encoding="utf-8"))


def result_of(task):
    (result,) = task["results_by_modifier"].values()
    return result


def stories_in(stored):
    """Each story of a runs file, with its modifier and scores."""
    return {
        (each["test_model"], each["judge_model"], iteration, id_): (
            modifier,
            r["model_response"],
            r["judge_scores"],
        )
        for each in stored.values()
        for iteration, tasks in each["creative_tasks"].items()
        for id_, task in tasks.items()
        for modifier, r in task["results_by_modifier"].items()
    }


def comparisons_in(stored):
    return [
        row
        for entry in stored.values()
        for row in entry.get("elo_analysis", {}).get("pairwise_comparisons", ())
    ]
