"""Fit the style judge to judged chapters.

    python scripts/fit_style.py longform.jsonl.gz --out data/style/model.json [--exclude MODEL]...

Each row of the gzipped JSON Lines file has `model` and `chapters`, each with `text` and `judge_reply`
on EQ-Bench's longform rubric.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.rubric import Rubric
from writebench_dagster.records import Answer
from writebench_dagster.text.codes import look_up
from writebench_dagster.text.prose import Prose, read_prose
from writebench_dagster.text.style import StyleModel, Term, WordOrder
from writebench_dagster.text.style_features import style_features

FLAWS = ("Weak Dialogue", "Tell-Don't-Show", "Unsurprising or Uncreative", "Amateurish", "Purple Prose")
# Left out: the criteria about the plan and the prompt, which the text alone cannot show.
QUALITIES = ("Nuanced Characters", "Emotionally Engaging", "Compelling Plot", "Coherent")
RUBRIC = Rubric(QUALITIES + FLAWS, frozenset(FLAWS))
# Penalties per chapter, on standardised features. Function words follow the prompt's person and tense
# as well as the writer, so they are trusted less.
RIDGE = 0.1
FUNCTION_WORD_RIDGE = 2.0
COMMON_WORDS = 100
Array = NDArray[np.float64]


@dataclass(frozen=True)
class Chapter:
    model: str
    prose: Prose
    score: float


def read_chapters(path: Path) -> Iterator[Chapter]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            for chapter in filter(None, row["chapters"]):
                try:
                    scores = RUBRIC.upright(RUBRIC.read(Answer(chapter["judge_reply"] or "")))
                except Unreadable:
                    continue
                if len((prose := read_prose(chapter["text"] or "")).words) >= 100:
                    yield Chapter(row["model"], prose, 5 * sum(scores.values()) / len(scores))


def fit_word_order(chapters: Sequence[Chapter]) -> WordOrder:
    # Ranked by the chapters that use them, so that no character's name gets in.
    spread = Counter(word for chapter in chapters for word in sorted(set(chapter.prose.words.line.split())))
    common = tuple(word for word, _ in spread.most_common(COMMON_WORDS))
    pairs = np.zeros((len(common) + 1,) * 2)
    for chapter in chapters:
        sequence = look_up(chapter.prose.words.codes, common)
        np.add.at(pairs, (sequence[:-1], sequence[1:]), 1)
    chance = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / pairs.sum()
    return WordOrder(common, tuple(map(tuple, np.log((pairs + 1) / (chance + 1)).round(1).tolist())))


def fit_terms(features: Array, scores: Array, ridge: Array) -> tuple[float, Array, Array, Array]:
    """Ridge regression on clipped features: the intercept, the weights and the bounds."""
    low, high = np.percentile(features, [2, 98], axis=0)
    clipped = features.clip(low, high)
    spread = np.maximum(clipped.std(axis=0), 1e-12)
    standard = (clipped - clipped.mean(axis=0)) / spread
    gram = standard.T @ standard / len(scores) + np.diag(ridge)
    weights = np.linalg.solve(gram, standard.T @ (scores - scores.mean()) / len(scores)) / spread
    return float(scores.mean() - clipped.mean(axis=0) @ weights), weights, low, high


def held_out_spearman(features: Array, scores: Array, ridge: Array, models: NDArray[np.str_]) -> float:
    """Over models, each predicted by a fit to the others."""
    means = []
    for model in np.unique(models):
        own = models == model
        intercept, weights, low, high = fit_terms(features[~own], scores[~own], ridge)
        means.append(((intercept + features[own].clip(low, high) @ weights).mean(), scores[own].mean()))
    return float(spearmanr(means).statistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--exclude", action="append", default=[], help="leave out models with this in the name"
    )
    args = parser.parse_args()
    try:
        chapters = list(read_chapters(args.corpus))
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {args.corpus} ({error!r}); --help describes the format")
    chapters = [c for c in chapters if not any(part.lower() in c.model.lower() for part in args.exclude)]
    models = np.array([chapter.model for chapter in chapters])
    if len(set(models)) < 3:
        parser.error(f"{args.corpus} has judged chapters by {len(set(models))} models; a fit needs 3")
    rows = [style_features(chapter.prose) for chapter in chapters]
    features = np.array([list(row.values()) for row in rows])
    scores = np.array([chapter.score for chapter in chapters])
    ridge = np.array([FUNCTION_WORD_RIDGE if name.startswith("uses_") else RIDGE for name in rows[0]])
    intercept, *columns = fit_terms(features, scores, ridge)
    terms = {
        name: Term(*np.round(values, 5).tolist()) for name, *values in zip(rows[0], *columns, strict=True)
    }
    model = StyleModel(round(intercept, 5), terms, fit_word_order(chapters))
    stored = json.dumps({"fitted_on": sorted(set(models.tolist())), **asdict(model)})
    args.out.write_text(stored.replace("}, ", "},\n").replace("], ", "],\n") + "\n", encoding="utf-8")
    print(f"{len(chapters)} chapters by {len(set(models))} models, {len(terms)} features")
    held_out = held_out_spearman(features, scores, ridge, models)
    print(f"Spearman over models, each left out in turn: {held_out:.3f}")


if __name__ == "__main__":
    main()
