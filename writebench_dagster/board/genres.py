"""Each model's score in each genre, which is a category of prompts."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from writebench_dagster.rating.inputs import Pieces
from writebench_dagster.rating.scores import model_scores, prompt_means
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.stats import Interval

GenreScores = dict[str, dict[str, float | None]]  # by genre: score, score_low, score_high and prompts


def genre_scores(snapshot: Snapshot, pieces: Pieces) -> dict[str, GenreScores]:
    """Work out, by model name, the score that a board of each genre alone would give.

    A model has no entry for a genre in which it has no score, and no interval from under four prompts.
    """
    categories = np.array([prompt.category for prompt in snapshot.setup.prompts.values()], dtype=object)
    found: dict[str, GenreScores] = defaultdict(dict)
    for genre in sorted(set(categories[pieces.prompt]) - {""}):
        inside = categories[pieces.prompt] == genre
        # Numbered afresh, since a prompt without drafts would count as one that every model lacks.
        prompts = np.unique(pieces.prompt[inside], return_inverse=True)[1]
        own = replace(pieces.select(inside), prompt=prompts)
        scores = model_scores(len(snapshot.keys), own)
        counts = np.isfinite(prompt_means(len(snapshot.keys), own)).sum(axis=1).tolist()
        for number, writer in enumerate(snapshot.writers):
            if writer and counts[number]:
                interval = Interval(scores.value[number], scores.low[number], scores.high[number])
                found[writer.name][genre] = interval.prefixed("score") | {"prompts": counts[number]}
    return dict(found)
