"""Words a minute through the free text metrics, on one core.

    python benchmarks/text_metrics.py [CORPUS.jsonl.gz] [--words N]

A corpus has a `story` or `text` in each row. Without one, the texts are drawn, seeded, from English word
frequencies. The baseline splits the same texts into words with one regular expression and counts them.
"""

import argparse
import gc
import gzip
import json
import random
import re
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from writebench_dagster.readers.word_lists import bundled_slop_lists, bundled_style_model, bundled_vocabulary
from writebench_dagster.text.diversity import creativity_metrics
from writebench_dagster.text.repetition import repetition
from writebench_dagster.text.slop import find_slop, slop_score
from writebench_dagster.text.style import style_score

PROMPTS = 32
TEXTS_A_MODEL = 96


def stored_rows(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def stored_texts(path: Path) -> Iterator[str]:
    return (row.get("story") or row.get("text") or "" for row in stored_rows(path))


def drawn_texts() -> Iterator[str]:
    from wordfreq import top_n_list, word_frequency

    rng = random.Random(0)
    vocabulary = top_n_list("en", 20_000)
    weights = list(accumulate(word_frequency(word, "en") for word in vocabulary))

    def sentence() -> str:
        chosen = rng.choices(vocabulary, cum_weights=weights, k=rng.randint(3, 22))
        return " ".join(chosen).capitalize() + rng.choice([". ", ". ", ", ", "? ", ".”\n\n"])

    while True:
        yield "".join(sentence() for _ in range(80))


def repetition_by_model(texts: list[str]) -> None:
    for start in range(0, len(texts), TEXTS_A_MODEL):
        own = texts[start : start + TEXTS_A_MODEL]
        repetition({str(prompt): own[prompt::PROMPTS] for prompt in range(PROMPTS)})


def measure(texts: list[str], metrics: list[Callable[[str], object]]) -> None:
    for text in texts:
        for metric in metrics:
            metric(text)


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three, since other work on the machine only ever slows it."""
    return min(
        timeit.repeat(
            work, setup="gc.enable()", timer=time.process_time, number=1, repeat=3, globals={"gc": gc}
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--words", type=int, default=1_000_000)
    args = parser.parse_args()
    texts, total = [], 0
    for text in stored_texts(args.corpus) if args.corpus else drawn_texts():
        texts.append(text)
        total += len(text.split())
        if total >= args.words:
            break
    lists, model, vocabulary = bundled_slop_lists(), bundled_style_model(), bundled_vocabulary()
    baseline = cpu_seconds(lambda: [Counter(re.findall(r"\w+", text.lower())) for text in texts])
    each: dict[str, Callable[[str], object]] = {
        "slop": lambda text: slop_score([text], lists),
        "slop found, with contrasts": lambda text: find_slop(text, lists),
        "style": lambda text: style_score(text, model),
        "creativity": lambda text: creativity_metrics(text, vocabulary),
    }
    seconds = {name: cpu_seconds(partial(measure, texts, [metric])) for name, metric in each.items()}
    seconds["repetition"] = cpu_seconds(lambda: repetition_by_model(texts))
    # Text by text, as `writebench score` goes, so that the metrics share its splitting.
    seconds["all together"] = cpu_seconds(lambda: measure(texts, list(each.values()))) + seconds["repetition"]
    print(f"{total:,} words in {len(texts):,} texts; CPU time")
    print(f"{'':28}{'million words/min':>18}{'time / baseline':>17}")
    for name, spent in {"baseline": baseline, **seconds}.items():
        print(f"{name:28}{60 * total / spent / 1e6:18.1f}{spent / baseline:17.1f}")


if __name__ == "__main__":
    main()
