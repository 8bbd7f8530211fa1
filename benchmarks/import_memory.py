"""Peak memory and time of `writebench import` on a large, made-up runs file. Linux and macOS only.

python benchmarks/import_memory.py [MEGABYTES]     default: 500
"""

import json
import random
import resource
import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from wordfreq import top_n_list, word_frequency

from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.suites.rubric_files import parse_criteria

PROMPTS, ITERATIONS = 32, 3
WORDS = [word for word in top_n_list("en", 5000) if word.isalpha()]
# As often as in English. Otherwise every story would go to the language detector, as few real ones do.
ODDS = list(accumulate(word_frequency(word, "en") for word in WORDS))
CRITERIA = parse_criteria(bundled_files("creative")["v1/rubric.txt"], "rubric.txt").rubric.criteria


def prose(chance: random.Random, words: int) -> str:
    return " ".join(
        " ".join(chance.choices(WORDS, cum_weights=ODDS, k=12)).capitalize() + "." for _ in range(words // 12)
    )


def task(chance: random.Random, prompt: str) -> dict:
    scores = {name: chance.randint(0, 20) for name in CRITERIA}
    listed = "\n".join(f"{name}: {score}" for name, score in scores.items())
    result = {
        "model_response": prose(chance, 1000),
        "judge_scores": scores,
        "raw_judge_text": f"[Analysis]\n{prose(chance, 300)}\n\n[Scores]\n{listed}",
    }
    return {"base_prompt": prompt, "status": "completed", "results_by_modifier": {"At dawn.": result}}


def write_runs(path: Path, size: int) -> int:
    """Add models of 96 stories until the file has this many bytes, and say how many that took."""
    chance, models = random.Random(0), 0
    prompts = {str(number): f"{prose(chance, 200)} <SEED>" for number in range(1, PROMPTS + 1)}
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            tasks = {
                str(iteration): {id_: task(chance, prompt) for id_, prompt in prompts.items()}
                for iteration in range(1, ITERATIONS + 1)
            }
            run = {"test_model": f"model-{models}", "judge_model": "judge", "creative_tasks": tasks}
            file.write(f'{"," if models else "{"}"1__model-{models}": {json.dumps(run, indent=2)}')
            models += 1
        file.write("}")
    return models


def writebench(folder: str, *arguments: str) -> list:
    command = [sys.executable, "-m", "writebench_dagster", *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)


def main() -> None:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    with TemporaryDirectory() as folder:
        path = Path(folder, "creative_bench_runs.json")
        models = write_runs(path, megabytes * 10**6)
        started = time.monotonic()
        (imported,) = writebench(folder, "import", path.name)
        seconds, usage = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        judged = sum(row["judged"] for row in writebench(folder, "leaderboard"))
        assert imported["stories"] == judged == models * PROMPTS * ITERATIONS
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"file: {path.stat().st_size / 10**6:.0f} MB, {models} models, {judged:,} judged stories")
        print(f"peak memory: {peak / 10**6:.0f} MB")
        print(f"time: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {seconds:.0f} s by the clock")


if __name__ == "__main__":
    main()
