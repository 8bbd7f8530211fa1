"""Turn a person's ratings into the scored examples that a suite's judges are shown."""

from pathlib import Path

from writebench_dagster.audit.calibration import metric_key
from writebench_dagster.audit.inputs import OVERALL, HumanRatings
from writebench_dagster.audit.teaching import marks_of, to_show, without
from writebench_dagster.board.calibration import CurrentDrafts, keep_scores
from writebench_dagster.errors import InputError
from writebench_dagster.suites.personal import Personal, RatedDraft, RatedPair
from writebench_dagster.workspace.setup import SuiteSetup


def teach(setup: SuiteSetup, people: HumanRatings) -> list[Path]:
    """Add examples, replacing none, and keep today's scores for the next calibration to start from."""
    suite = setup.suite
    if not isinstance(suite, Personal):
        raise InputError(f"The judges of {setup.name} take no scored examples. Name a voice with --suite.")
    if any(each.scale is None for each in people.scores):
        raise InputError("Some ratings do not say what scale they are on. Give it, as in --human-scale 1-5.")
    current = CurrentDrafts(setup)
    rated, pairs = _candidates(suite, current, people)
    files = {path: text for path, text in suite.scored_examples(rated, pairs).items() if not path.exists()}
    if not files:
        raise InputError(
            "There is no example to add. Half of your ratings of the models' current drafts are kept back, "
            "so rate more with `writebench rate`, or make room by deleting some of the scored examples."
        )
    keep_scores(setup, current.scores(people.drafts), people)
    try:
        for path, text in files.items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Mend that and run again."
        ) from None
    return list(files)


def _candidates(
    suite: Personal, current: CurrentDrafts, people: HumanRatings
) -> tuple[list[RatedDraft], list[RatedPair]]:
    """List the ratings that may become new examples, the most telling first."""
    pieces = {draft: piece for draft in people.drafts if (piece := current.piece(draft))}
    pieces = {draft: piece for draft, piece in pieces.items() if suite.may_be_shown(piece)}
    people = without(people, people.drafts - pieces.keys())
    new = {draft for draft, piece in pieces.items() if not suite.is_scored_example(piece)}
    marks, (drafts, choices) = marks_of(people.scores), to_show(people)
    names = {metric_key(name): name for name in (OVERALL.capitalize(), *current.setup.criteria)}
    rated = []
    for draft in drafts:
        own = {name: marks[draft][key] for key, name in names.items() if key in marks[draft]}
        comments = (each.comment for each in people.scores if each.draft == draft and each.comment)
        if own and draft in new:
            rated.append(RatedDraft(pieces[draft], own, " ".join(comments)))
    sides = (((c.draft_a, c.draft_b) if c.outcome else (c.draft_b, c.draft_a), c.comment) for c in choices)
    return rated, [RatedPair(pieces[a], pieces[b], comment) for (a, b), comment in sides if new & {a, b}]
