"""Choose the ratings that judges are shown, and keep the rest back to measure them on."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from statistics import fmean

from writebench_dagster.audit.calibration import metric_key, rescaled
from writebench_dagster.audit.inputs import HumanChoice, HumanRatings, HumanScore
from writebench_dagster.records import fingerprint


def marks_of(scores: Iterable[HumanScore]) -> dict[str, dict[str, float]]:
    """By draft and metric key, the raters' mean on 0-100. A score with no scale is left out."""
    given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in scores:
        if each.scale:
            given[each.draft][metric_key(each.metric)].append(rescaled(each.score, each.scale, (0, 100)))
    return {draft: {key: fmean(values) for key, values in own.items()} for draft, own in given.items()}


def to_show(people: HumanRatings) -> tuple[list[str], list[HumanChoice]]:
    """Order half of the scored drafts, and at most half of the choices, the most telling first.

    The halves go by hashes and not by marks, so that those kept back are as varied as the whole.
    """
    marks = marks_of(people.scores)
    shuffled = sorted(marks, key=fingerprint)
    free, kept_back = shuffled[: len(shuffled) // 2], set(shuffled[len(shuffled) // 2 :])
    commented = {each.draft for each in people.scores if each.comment}
    unshown = {draft: {(key, round(mark / 25)) for key, mark in marks[draft].items()} for draft in free}
    drafts = []
    while unshown:  # each adds as many new grades of a metric as it can
        drafts.append(best := max(unshown, key=lambda draft: (draft in commented, len(unshown[draft]))))
        shown = unshown.pop(best)
        unshown = {draft: grades - shown for draft, grades in unshown.items()}
    votes: dict[tuple[str, str], list[HumanChoice]] = defaultdict(list)
    for choice in sorted(people.choices, key=lambda choice: not choice.comment):
        votes[choice.draft_a, choice.draft_b].append(choice)
    agreed = [
        votes[pair][0]
        for pair in sorted(votes, key=fingerprint)
        if kept_back.isdisjoint(pair) and {choice.outcome for choice in votes[pair]} in ({0.0}, {1.0})
    ]
    return drafts, sorted(agreed, key=lambda choice: not choice.comment)[: len(votes) // 2]


def without(people: HumanRatings, drafts: Collection[str]) -> HumanRatings:
    return replace(
        people,
        scores=tuple(each for each in people.scores if each.draft not in drafts),
        choices=tuple(c for c in people.choices if c.draft_a not in drafts and c.draft_b not in drafts),
    )
