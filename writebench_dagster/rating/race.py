"""Find a model within a margin of the best, with few drafts. Stateless: the results are the only memory.

Ask for the standing, get the drafts, checks and pairs that it wants, and ask again until it wants none.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, inf, log

import numpy as np

from writebench_dagster.rating.inputs import Bools, Floats, Ints
from writebench_dagster.rating.race_fit import fit_race
from writebench_dagster.rating.race_pairs import Final, RacePair, finals, pairs_wanted
from writebench_dagster.records import Prompt, fingerprint
from writebench_dagster.stats import present_mean

FEWEST_PROMPTS = 4  # for an interval, as on the board
_RISK = 0.05
_UNSEEN_RISK = 0.01  # of taking a winner that sometimes fails for one that never does
_GROWTH = 1.15  # of the drafts, from one look to the next
_LOOKS = 7  # what all the looks at one gap amount to, since each shares most of its drafts with the last
_JUDGED_DRAFTS = 36  # after this many scores, the search for the winner's rare failures needs no judge

Place = tuple[int, int]  # a model and a slot


@dataclass
class RaceResults:
    """What is known. A slot is a prompt in one iteration: slot `n` is prompt `n % prompts` of the order."""

    prompts: int
    scores: Floats  # (models, slots), NaN where there is none
    is_open: Bools  # (models, slots): no score has been asked for yet
    is_checked: Bools  # (models, slots): the draft has been written, and is not broken
    may_pair: Bools  # (models, prompts): it has a draft that may be in a pair
    may_draft: Bools  # by model
    may_check: Bools  # by model: no check has failed. After one, all its drafts are judged
    is_rated: Bools  # by model: it has all its matchups, so no two such need more
    pair_calls: int = 0  # the most that may still be asked for
    shares: dict[RacePair, float] = field(default_factory=dict)  # of the one shown first; NaN if it failed

    @classmethod
    def blank(cls, models: int, prompts: int, iterations: int) -> "RaceResults":
        slots = (models, prompts * iterations)
        return cls(
            prompts,
            scores=np.full(slots, np.nan),
            is_open=np.ones(slots, bool),
            is_checked=np.zeros(slots, bool),
            may_pair=np.zeros((models, prompts), bool),
            may_draft=np.ones(models, bool),
            may_check=np.ones(models, bool),
            is_rated=np.zeros(models, bool),
        )


@dataclass(frozen=True)
class RaceStanding:
    """Arrays are by model. A figure is NaN where a model has too few scores for it."""

    winner: int | None  # so far
    is_settled: bool
    score: Floats
    prompts: Ints
    behind: Floats  # the winner's score less its own
    behind_margin: Floats  # half the width of that gap's plain 95% interval
    is_in: Bools  # the winner, and those that may yet be more than the margin above it
    finals: list[Final]
    unseen_rate: float | None  # a rate of failure that would cost the win, and that its drafts leave open
    # At most one of these is wanted next.
    drafts: list[Place]  # to be written and judged
    checks: list[Place]  # only to be written
    pairs: list[RacePair]

    @property
    def is_placed(self) -> Bools:
        """Whether a model has enough scores to be compared."""
        return self.prompts >= FEWEST_PROMPTS


def balanced_order(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Shuffle the prompts in a fixed way, so that any leading part holds each category in proportion."""
    groups: dict[str, list[Prompt]] = {}
    for prompt in sorted(prompts, key=lambda prompt: fingerprint(prompt.id)):
        groups.setdefault(prompt.category, []).append(prompt)
    turns = [
        ((place + (number + 0.5) / len(groups)) / len(group), prompt)
        for number, group in enumerate(groups.values())
        for place, prompt in enumerate(group)
    ]
    return [prompt for _, prompt in sorted(turns, key=lambda turn: turn[0])]


def race_standing(results: RaceResults, within: float) -> RaceStanding:
    """Say who leads, whether it is surely `within` points of the best, and what to get next."""
    cells = present_mean(results.scores.reshape(len(results.scores), -1, results.prompts), axis=1)
    prompts = np.isfinite(cells).sum(axis=1)
    is_placed, may_draft = prompts >= FEWEST_PROMPTS, results.is_open.any(axis=1) & results.may_draft
    score, lead, plain = _gaps(cells, is_placed)
    highest = np.where(is_placed if is_placed.any() else prompts > 0, score, -inf).argmax()
    # Pairs show only answers, so they would flatter a model that has the floor more often.
    floors = (results.scores == 0).sum(axis=1) / np.maximum(np.isfinite(results.scores).sum(axis=1), 1)
    played = finals(np.where(is_placed & (floors <= floors[highest]), score, np.nan), within, results.shares)
    winner = next((final.rival for final in played if final.low > 0.5), int(highest))
    # Nobody leaves for good: if the lead changes, those that the new leader has not passed come back.
    is_in = np.where(is_placed, (lead[winner] < -within) & ~(lead > 0).any(axis=0), may_draft)
    behind, is_passed = score[winner] - score, bool(is_placed[winner] and not is_in.any())
    is_in[winner] |= prompts.any()
    room = within + np.nanmin(np.delete(behind - plain[winner] / 2, winner), initial=inf)
    unchecked, unseen_rate = _unchecked(results, winner, room) if is_passed else ([], None)
    is_settled = is_passed and not unchecked
    is_known = results.may_check[winner] and np.isfinite(results.scores[winner]).sum() >= _JUDGED_DRAFTS
    checks = unchecked if is_known and may_draft[winner] else []
    asked = newcomers if (newcomers := may_draft & ~is_placed).any() else may_draft & is_in
    drafts = [] if is_settled or checks else _next_drafts(results, asked)
    due = [final for final in played if not results.is_rated[[final.leader, final.rival]].all()]
    pairs = [] if drafts else pairs_wanted(due, results.may_pair, results.shares, results.pair_calls)
    checks = [] if pairs else checks  # the pairs may yet choose another winner
    found = winner if prompts.any() else None
    return RaceStanding(
        found,
        is_settled,
        score,
        prompts,
        behind,
        plain[winner],
        is_in,
        played,
        unseen_rate,
        drafts,
        checks,
        pairs,
    )


def _gaps(cells: Floats, is_placed: Bools) -> tuple[Floats, Floats, Floats]:
    """Give the scores, the least that each row surely leads each column by, and the plain 95% margins."""
    from scipy.special import stdtrit

    score, (lead, plain) = present_mean(cells, axis=1), np.full((2, len(cells), len(cells)), np.nan)
    if is_placed.any():
        fit, among = fit_race(cells[is_placed]), np.ix_(is_placed, is_placed)
        plain[among] = margins = stdtrit(fit.freedom, 1 - _RISK / 2) * fit.error
        # Only a mistake about the best model does harm, but any model near the top could profit by it.
        near = int((fit.score.max() - fit.score <= margins[fit.score.argmax()]).sum())
        t = stdtrit(fit.freedom, 1 - _RISK / (_LOOKS * max(near, 2)))
        # A few disasters understate their own rate. This is Johnson's correction of t, against the row only.
        skew = np.maximum(-fit.skew, 0)[:, None] / np.where(fit.error > 0, fit.error**2, inf)
        score[is_placed] = fit.score
        lead[among] = fit.score[:, None] - fit.score - t * fit.error - skew * (2 * t**2 + 1) / 6
    return score, lead, plain


def _unchecked(results: RaceResults, winner: int, room: float) -> tuple[list[Place], float | None]:
    """List the drafts that it still takes to rule out a rate of empty ones that would cost `room` points.

    No variance warns of a rare failure that has not happened yet. Also give the rate, if the drafts in hand
    leave it open at 95%.
    """
    is_scored = np.isfinite(results.scores[winner])
    is_seen = is_scored | (results.is_checked[winner] & results.may_check[winner])
    rate = np.clip(room / max(results.scores[winner, is_scored].mean(), 1), 1e-6, 0.99)
    lacking = max(ceil(log(_UNSEEN_RISK) / log(1 - rate)) - int(is_seen.sum()), 0)
    slots = np.flatnonzero(results.is_open[winner] & ~is_seen)[:lacking].tolist()
    return [(winner, slot) for slot in slots], float(rate) if (1 - rate) ** is_seen.sum() > _RISK else None


def _next_drafts(results: RaceResults, asked: Bools) -> list[Place]:
    """Bring these models to the next look, which is set by the one that has drafted least."""
    if not asked.any():
        return []
    reached, look = results.is_open[asked].argmax(axis=1).min(), FEWEST_PROMPTS
    while look <= reached:
        look = max(look + 2, ceil(look * _GROWTH))
    wanted = (results.is_open & asked[:, None])[:, :look]
    return [(model, slot) for slot, model in np.argwhere(wanted.T).tolist()]
