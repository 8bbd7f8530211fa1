"""Whether A may take B's place: the answer that a regression check needs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import isnan
from statistics import fmean
from typing import Literal

from writebench_dagster.board.build import solve
from writebench_dagster.board.duel import TwoWriters
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.pairing import open_iterations
from writebench_dagster.rating.duel import Duel, duel
from writebench_dagster.rating.gate import ELO_PER_POINT, fails_more_often, worse_by
from writebench_dagster.rating.intervals import MIN_PROMPTS
from writebench_dagster.records import BROKEN
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.suites.broken import broken_flags

_MOST_MISSING = 0.1  # of a writer's results, or of its matchups
_MOST_EXCESS = 0.1  # of A's share of failed drafts over B's, for a pass


@dataclass(frozen=True)
class Gate:
    result: Literal["passed", "failed", "incomplete"]
    by: float
    reasons: tuple[str, ...]
    failures_a: dict[str, int]  # the drafts that are empty, refused, looping and copied
    failures_b: dict[str, int]


def gate(two: TwoWriters, by: float) -> Gate:
    """A sure loss fails however much is missing. Otherwise it passes only on nearly all the evidence."""
    of_a, of_b = (_failures(two.snapshot, writer) for writer in (two.a, two.b))
    counts_a, counts_b = (_counted(each) for each in (of_a, of_b))
    worse = _losses(two, two.duel, by) or _losses_in_answers(two, by)
    shared = [id_ for id_ in of_a if id_ in of_b]
    excess = [fmean(map(bool, of_a[id_])) - fmean(map(bool, of_b[id_])) for id_ in shared]
    rates = f"{_rate(of_a)}, against {_rate(of_b)} for {two.b.name}."
    if fails_more_often(excess):
        worse.append(f"{two.a.name} surely fails more often: {rates}")
    if worse:
        return Gate("failed", by, tuple(worse), counts_a, counts_b)
    lacking = [*_lacking(two, two.a), *_lacking(two, two.b)] or _unmeasured(two)
    if not lacking and fmean(excess or [0]) > _MOST_EXCESS:
        lacking = [f"{two.a.name} seems to fail more often, on too few prompts to be sure: {rates}"]
    if lacking:
        return Gate("incomplete", by, tuple(lacking), counts_a, counts_b)
    return Gate("passed", by, (_passed(two, by),), counts_a, counts_b)


def _losses(two: TwoWriters, found: Duel, by: float, where: str = "") -> list[str]:
    allowed = {"score": f"{by:g} points", "elo": f"{ELO_PER_POINT * by:g} Elo"}
    return [
        f"{two.a.name} is surely worse than {two.b.name} by {'Elo' if gap == 'elo' else gap}{where}"
        + (f", and by more than {allowed[gap]}." if by else ".")
        for gap in worse_by(found, two.snapshot.method == "scores", by)
    ]


def _losses_in_answers(two: TwoWriters, by: float) -> list[str]:
    """Test the answers alone. A few floors widen an interval so much that they could hide a sure loss."""
    snapshot = two.snapshot
    of_a, of_b = (len(snapshot.summaries[writer.key].scores.unanswered) for writer in (two.a, two.b))
    if not (of_a and snapshot.setup.suite.floors_unanswered) or of_a < of_b:
        return []
    ratings = solve(snapshot, snapshot.pieces, snapshot.verdicts)
    found = duel(ratings, snapshot.index[two.a.key], snapshot.index[two.b.key], two.purchases)
    return _losses(two, found, by, " where both answered")


def _failures(snapshot: Snapshot, writer: Writer) -> dict[str, list[list[str]]]:
    """By prompt id, the ways in which each of its drafts failed."""
    setup, found = snapshot.setup, defaultdict(list)
    for partition in (DraftPartition(setup, writer, iteration) for iteration in setup.iterations):
        for prompt_id, kind in partition.unanswered.items():
            found[prompt_id].append([kind])
        for piece in partition.answers:
            found[piece.prompt.id].append(broken_flags(setup.suite, piece))
    return found


def _counted(failures: dict[str, list[list[str]]]) -> dict[str, int]:
    counts = Counter(kind for drafts in failures.values() for kinds in drafts for kind in kinds)
    return {kind: counts[kind] for kind in BROKEN}


def _rate(failures: dict[str, list[list[str]]]) -> str:
    drafts = [kinds for each in failures.values() for kinds in each]
    kinds = ", ".join(f"{count} {kind}" for kind, count in _counted(failures).items() if count)
    return f"{sum(map(bool, drafts))} of {len(drafts)} drafts" + (f" ({kinds})" if kinds else "")


def _lacking(two: TwoWriters, writer: Writer) -> list[str]:
    snapshot = two.snapshot
    setup, summary = snapshot.setup, snapshot.summaries[writer.key].scores
    judges, unanswered = max(len(setup.roster.panel), 1), set(summary.unanswered)
    # Imports may hold fewer iterations than the suite asks for, but each must have those that the other has.
    both = (snapshot.coverage(each, "drafts").items() for each in (two.a, two.b))
    iterations = {iteration for own in both for iteration, c in own if c.absent < c.expected}
    expected = len(setup.prompts) * max(len(iterations), 1)
    answers = (draft for draft in summary.drafts if (draft.iteration, draft.prompt_id) not in unanswered)
    held = len(unanswered) + sum(score is not None for draft in answers for score in draft.scores) / judges
    if expected - held > _MOST_MISSING * expected:
        return [f"{writer.name} has a result for only {held:.0f} of {expected} drafts."]
    pairs = snapshot.coverage(writer, "matchups").values()
    judged, recorded = sum(c.done for c in pairs), sum(c.expected for c in pairs)
    if recorded - judged > _MOST_MISSING * recorded:
        return [f"{writer.name} has a verdict for only {judged} of its {recorded} matchups."]
    if setup.pairing and open_iterations(snapshot, writer):
        return [f"{writer.name} has matchups still to play; `writebench run` plays them."]
    return []


def _unmeasured(two: TwoWriters) -> list[str]:
    if isnan(two.duel.score.low):
        return [f"An interval takes judged drafts from both on {MIN_PROMPTS} prompts or more."]
    if two.snapshot.method != "scores" and isnan(two.duel.elo.low):
        return ["Too few matchups link them for an interval of Elo. Buy more with --budget."]
    return []


def _passed(two: TwoWriters, by: float) -> str:
    """Say what a pass does not rule out, since few prompts pass nearly anything."""
    said = f"{two.a.name} is not surely worse than {two.b.name}" + (
        f" by more than {by:g} points" if by else ""
    )
    low = two.duel.score.low
    return said + (f". Its score could still be up to {-low:.1f} points lower." if low < -by else ".")
