"""Score a person's own texts."""

from pathlib import Path

from writebench_dagster.api.records import Terms
from writebench_dagster.api.text_scores import Scores, TextsToScore, free_metrics
from writebench_dagster.errors import InputError
from writebench_dagster.readers.word_lists import bundled_slop_lists


def score(root: Path, to_score: TextsToScore, terms: Terms) -> Scores:
    if to_score.brief and to_score.prompt_id:
        raise InputError("--brief and --prompt both say what the texts answer. Give one of them.")
    if not to_score.texts:
        raise InputError("There is no text to score. Give one or more.")
    if not (to_score.suite or to_score.judges or to_score.prompt_id or terms.dry_run):
        lists, brief = bundled_slop_lists(), to_score.brief
        rows = (free_metrics(name, text, lists, brief or prompt) for name, text, prompt in to_score.texts)
        return Scores(rows=tuple(rows))
    # The free metrics need no ledger and no suite.
    from writebench_dagster.api.score_by_suite import score_by_suite

    return score_by_suite(root, to_score, terms)
