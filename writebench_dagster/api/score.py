"""Score a person's own texts."""

from pathlib import Path

from writebench_dagster.api.records import Terms
from writebench_dagster.api.text_scores import Scores, Submission, free_metrics
from writebench_dagster.errors import InputError
from writebench_dagster.readers.word_lists import bundled_slop_lists


def score(root: Path, submission: Submission, terms: Terms) -> Scores:
    if submission.brief and submission.prompt_id:
        raise InputError("--brief and --prompt both say what the texts answer. Give one of them.")
    if not submission.texts:
        raise InputError("There is no text to score. Give one or more.")
    if not (submission.suite or submission.judges or submission.prompt_id or terms.dry_run):
        lists, brief = bundled_slop_lists(), submission.brief
        rows = (free_metrics(name, text, lists, brief or prompt) for name, text, prompt in submission.texts)
        return Scores(rows=tuple(rows))
    # The free metrics need no ledger and no suite.
    from writebench_dagster.api.score_by_suite import score_by_suite

    return score_by_suite(root, submission, terms)
