"""Fit which words, and which sentences, follow each other in stories.

    python scripts/fit_neighbours.py ../shared/reference --out data/neighbours/model.json [--exclude MODEL]...

The folder holds longform.jsonl.gz, whose rows have `model` and `chapters`, and slop_texts.jsonl.gz, whose
rows have `model` and `text`. Each fit is a logistic regression that tells true neighbours from chance ones.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from writebench_dagster.text.loops import is_looping
from writebench_dagster.text.neighbours import ANY, START, Array, sentence_marks, spelled_words, word_marks
from writebench_dagster.text.words import sentences

WORDS_A_TEXT = 200
NEARBY = 12  # a chance neighbour is drawn from within this many places, so that the topic tells nothing
Marked = Sequence[set[str]]


def read_texts(folder: Path) -> Iterator[tuple[str, str]]:
    for name in ("longform", "slop_texts"):
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                parts = filter(None, row.get("chapters", [row]) or ())
                yield from ((row["model"], part["text"]) for part in parts if part["text"])


def fit(texts: Sequence[Marked], size: int, rank: int, ridge: float) -> dict[str, list[float]]:
    # Ranked by the texts that use them, so that few characters' names get in.
    spread = Counter(mark for text in texts for mark in sorted(set().union(*text)))
    numbers = {mark: n for n, mark in enumerate([ANY, *(mark for mark, _ in spread.most_common(size))])}
    rows = [sorted(numbers[m] for m in {ANY, *marks} if m in numbers) for text in texts for marks in text]
    ends = np.cumsum([0, *map(len, rows)])
    items = sparse.csr_array((np.ones(ends[-1], np.float32), np.concatenate(rows), ends))
    chance, followers, start = np.random.default_rng(0), [], 0
    for text in texts:
        places = np.arange(len(text) - 1)
        low, high = np.maximum(places - NEARBY, 1), np.minimum(places + NEARBY, len(text))
        followers.append(start + np.array([places, places + 1, *chance.integers(low, high, (3, len(low)))]))
        start += len(text)
    leaders, *candidates = np.hstack(followers)
    is_fair = [each != leaders for each in candidates]

    def loss(flat: Array) -> tuple[float, Array]:
        first, second = (items @ half for half in np.hsplit(flat.reshape(-1, 2 * rank).astype("f4"), 2))
        led, total, by_first, by_second = first[leaders], 0.0, np.zeros_like(first), np.zeros_like(second)
        for number, (rows, counts) in enumerate(zip(candidates, is_fair, strict=True)):
            sign, weights = (1, counts / np.float32(3)) if number else (-1, counts.astype("f4"))
            following = second[rows]
            wrongness = sign * np.einsum("ij,ij->i", led, following)
            total += float(np.logaddexp(0, wrongness).astype(float) @ weights)
            slopes = sparse.csr_array((sign * weights * expit(wrongness), (leaders, rows)), (start, start))
            by_first += slopes @ second
            by_second += slopes.T @ first
        slope = np.hstack([items.T @ by_first, items.T @ by_second]).ravel()
        return (total + ridge * flat @ flat) / start, (slope + 2 * ridge * flat) / start

    guess = chance.normal(0, 0.03, len(numbers) * 2 * rank)
    found = minimize(loss, guess, jac=True, method="L-BFGS-B", options={"maxiter": 120}).x
    return dict(zip(numbers, found.reshape(-1, 2 * rank).round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--exclude", action="append", default=[], help="leave out models with this in the name"
    )
    args = parser.parse_args()
    rows = [
        (model, text)
        for model, text in read_texts(args.folder)
        if len(sentences(text)) > NEARBY
        and not is_looping(text)
        and not any(part in model for part in args.exclude)
    ]
    by_word = [[word_marks(*each) for each in spelled_words(text)[-WORDS_A_TEXT:]] for _, text in rows]
    by_sentence = [[{START}, *map(sentence_marks, sentences(text))] for _, text in rows]
    model = {
        "fitted_on": sorted({model for model, _ in rows}),
        "words": fit(by_word, size=800, rank=10, ridge=3),
        "sentences": fit(by_sentence, size=600, rank=16, ridge=30),
    }
    stored = json.dumps(model, separators=(",", ":"), ensure_ascii=False).replace("],", "],\n")
    args.out.write_text(stored + "\n", encoding="utf-8")
    print(f"{len(rows)} texts by {len(model['fitted_on'])} models")


if __name__ == "__main__":
    main()
