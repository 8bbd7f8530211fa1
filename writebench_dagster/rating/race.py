"""Find a model within a margin of the best, with few drafts. Stateless: the results are the only memory.

Ask for the standing, get the drafts and pairs that it wants, and ask again until it wants none.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from writebench_dagster.rating.inputs import Bools, Floats
from writebench_dagster.rating.race_fit import fit_race
from writebench_dagster.rating.race_pairs import Final, RacePair, finals, pairs_wanted
from writebench_dagster.records import Prompt, fingerprint
from writebench_dagster.stats import present_mean

FEWEST_PROMPTS = 4  # for an interval, as on the board
RISK = 0.05
F = 0.0
SK = 1
_GROWTH = 1.25  # of the drafts, from one look to the next
_LOOKS = 6  # what all the looks at one gap amount to, since each shares most of its drafts with the last


@dataclass
class RaceResults:
    """What is known. A slot is a prompt in one iteration: slot `n` is prompt `n % prompts` of the order."""

    prompts: int
    scores: Floats  # (models, slots), NaN where there is none
    is_open: Bools  # (models, slots): not asked for yet
    is_halted: Bools  # by model: it is not to be asked for more
    may_pair: Bools  # (models, prompts): it has a draft that may be in a pair
    is_rated: Bools  # by model: it has all its matchups, so no two such need more
    pair_calls: int = 0  # the most that may still be asked for
    shares: dict[RacePair, float] = field(default_factory=dict)  # of the one shown first; NaN if it failed

    @classmethod
    def blank(cls, models: int, prompts: int, iterations: int) -> "RaceResults":
        scores, nobody = np.full((models, prompts * iterations), np.nan), np.zeros(models, bool)
        return cls(prompts, scores, np.isnan(scores), nobody, np.zeros((models, prompts), bool), nobody.copy())


@dataclass(frozen=True)
class RaceStanding:
    """Arrays are by model. A figure is NaN where a model has too few scores for it."""

    winner: int | None  # so far
    is_settled: bool
    score: Floats
    prompts: Floats
    behind: Floats  # the winner's score less its own
    behind_margin: Floats  # half the width of that gap's plain 95% interval
    is_placed: Bools  # it has enough scores to be compared
    is_in: Bools  # the winner, and those that may yet be more than the margin above it
    finals: list[Final]
    drafts: list[tuple[int, int]]  # wanted next: a model and a slot
    pairs: list[RacePair]  # wanted next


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
    models = len(results.scores)
    cells = present_mean(results.scores.reshape(models, -1, results.prompts), axis=1)
    prompts = np.isfinite(cells).sum(axis=1)
    is_placed, may_draft = prompts >= FEWEST_PROMPTS, results.is_open.any(axis=1) & ~results.is_halted
    score, lead, plain = _gaps(cells, is_placed)
    is_in, winner, played = ~is_placed & may_draft, None, []
    behind = margin = np.full(models, np.nan)
    is_settled = False
    if prompts.any():
        ranked = np.where(is_placed if is_placed.any() else prompts > 0, score, -np.inf)
        played = finals(np.where(is_placed, score, np.nan), within, results.shares)
        winner = next((final.rival for final in played if final.low > 0.5), int(ranked.argmax()))
        # Nobody leaves for good: if the lead changes, those that the new leader has not passed come back.
        rivals = is_placed & (lead[winner] < -within) & ~(lead > 0).any(axis=0)
        is_in |= rivals
        behind, margin = score[winner] - score, plain[winner]
        room = within + np.delete(np.where(is_placed, behind - F * margin, np.inf), winner).min(initial=np.inf)
        is_settled = bool(is_placed[winner] and not is_in.any() and _is_steady(results, winner, room))
        is_in[winner] = True
    drafts = [] if is_settled else _next_drafts(results, is_in & may_draft)
    pairs = [] if drafts else _next_pairs(results, played)
    return RaceStanding(
        winner, is_settled, score, prompts, behind, margin, is_placed, is_in, played, drafts, pairs
    )


def _gaps(cells: Floats, is_placed: Bools) -> tuple[Floats, Floats, Floats]:
    """Give the scores, the least that each row surely leads each column by, and the plain 95% margins."""
    from scipy.special import stdtrit

    score, (lead, plain) = present_mean(cells, axis=1), np.full((2, len(cells), len(cells)), np.nan)
    if is_placed.any():
        fit, among = fit_race(cells[is_placed]), np.ix_(is_placed, is_placed)
        # Only a mistake about the best model does harm, but any of the others could be the one to profit.
        risk = RISK / (_LOOKS * max(len(cells) - 1, 1) ** 0.5)
        score[is_placed] = fit.score
        t = stdtrit(fit.freedom, 1 - risk)
        # A few disasters understate their own rate. This is Johnson's (1978) correction, against the row only.
        tail = SK * np.maximum(-fit.skew, 0)[:, None] * (2 * t**2 + 1) / 6 / (fit.error**2 + np.diag(np.full(len(t), np.inf)))
        lead[among] = fit.score[:, None] - fit.score - t * fit.error - tail
        plain[among] = stdtrit(fit.freedom, 1 - RISK / 2) * fit.error
    return score, lead, plain


def _is_steady(results: RaceResults, winner: int, room: float) -> bool:
    """Say whether enough empty drafts to cost the winner `room` points would have shown by now.

    No variance warns of a rare failure that has not happened yet.
    """
    scores = results.scores[winner][np.isfinite(results.scores[winner])]
    unseen = int(results.is_open[winner].sum())
    slots = len(scores) + unseen
    failures = np.floor(slots * max(room, 0) / max(scores.mean(), 1)) + 1
    return bool(failures > unseen or (unseen / slots) ** failures <= RISK)


def _next_drafts(results: RaceResults, asked: Bools) -> list[tuple[int, int]]:
    """Bring these models to the next look, which is set by the one that has drafted least."""
    if not asked.any():
        return []
    reached, look = results.is_open[asked].argmax(axis=1).min(), FEWEST_PROMPTS
    while look <= reached:
        look = max(look + 2, ceil(look * _GROWTH))
    wanted = (results.is_open & asked[:, None])[:, :look]
    return [(model, slot) for slot, model in np.argwhere(wanted.T).tolist()]


def _next_pairs(results: RaceResults, played: Sequence[Final]) -> list[RacePair]:
    due = [final for final in played if not results.is_rated[[final.leader, final.rival]].all()]
    return pairs_wanted(due, results.may_pair, results.shares, results.pair_calls)
