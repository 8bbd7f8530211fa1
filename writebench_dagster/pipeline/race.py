"""Play a race's rounds. What it has paid for is free, so a second race takes the first one's path."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite
from statistics import fmean

import numpy as np

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import panel_scores
from writebench_dagster.models.writers import FolderWriter, Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.picked_pairs import add_picked_pairs
from writebench_dagster.pipeline.planner import Plan, unfinished_partitions
from writebench_dagster.pipeline.race_calls import RaceCalls, RaceDraft
from writebench_dagster.providers.prices import tier_factor
from writebench_dagster.rating.race import Place, RaceResults, RaceStanding, race_standing
from writebench_dagster.rating.race_pairs import MOST_PAIR_CALLS, RacePair
from writebench_dagster.store.rows import DraftRow
from writebench_dagster.suites.broken import FLOOR

DEFAULT_WITHIN = 2.0
_MOST_MISSING = 0.1  # of the winner's drafts
_FRUITLESS = 4  # drafts in a row with no score, after which a model, or the panel, is asked no more


def entrants(plan: Plan) -> Job:
    """Choose who races: the plan's models, without the texts that the suite measures them against."""
    setup = plan.setup
    writers = tuple(
        writer
        for writer in setup.roster.writers
        if not plan.named or writer.name in plan.named
        if not (isinstance(writer, FolderWriter) and setup.suite.is_reference(writer.config.id))
    )
    if not writers:
        raise InputError(f"There is no model to pick in {setup.name}. Add a [[models]] entry.")
    return Job(setup, writers, setup.iterations, named=plan.named)


class Race:
    def __init__(self, plan: Plan, within: float, caller: Caller) -> None:
        self.job, self.setup, self.within, self.caller = entrants(plan), plan.setup, within, caller
        self.calls = RaceCalls(self.job, caller)
        self.attempts: list[dict[int, RaceDraft]] = [{} for _ in self.job.writers]  # by model, then slot
        self.results = RaceResults.blank(len(self.attempts), len(self.calls.order), len(self.job.iterations))
        self.cut_short: str | None = None  # budget or judges, if either ended it
        self._unjudged: list[int] | None = []  # the slots of the latest drafts, while no judge answers
        self.results.may_check[:] = bool(self.setup.roster.panel)  # without judges, a score is free
        self._take_stored(plan)
        self.standing = self._standing()

    def rounds(self) -> Iterator[RaceStanding]:
        """Play until the race is over, and give the standing after each round."""
        self.setup.data.pin()
        while len(self.job.writers) > 1 and self.cut_short != "judges":
            if self.standing.drafts:
                self._draft(self.standing.drafts)
            elif self.standing.checks:
                self._check(self.standing.checks)
            elif self.standing.pairs:
                self._compare(self.standing.pairs)
            else:
                return
            if halt := next((each for each in self.caller.halts.causes if each.cause == "budget"), None):
                # Nothing more is bought, but the rounds go on through what is paid for already.
                self.caller.halts.stop_all(halt.cause, halt.message)
                self.cut_short = "budget"
            self.standing = self._standing()
            yield self.standing

    @property
    def best_first(self) -> list[int]:
        """The winner so far, then the models that can be compared with it, then the rest."""
        standing, scores = self.standing, np.nan_to_num(self.standing.score, nan=-np.inf)
        models = range(len(scores))
        return sorted(models, key=lambda n: (n != standing.winner, not standing.is_placed[n], -scores[n]))

    @property
    def is_patchy(self) -> bool:
        """Whether the leader lacks so many scores that they, or the judge that owes them, could unseat it."""
        winner = self.standing.winner
        return winner is not None and self.lacking(winner) > _MOST_MISSING * len(self.attempts[winner])

    @property
    def unplaced_rivals(self) -> list[int]:
        """The models with too few scores to be compared, and whose few are above the leader's."""
        return np.flatnonzero((self.standing.behind < 0) & ~self.standing.is_placed).tolist()

    def lacking(self, model: int) -> int:
        """Count a model's drafts that lack a judge's score, or all of them, because of a call."""
        return sum(
            each.state in ("failed", "waiting") or not all(map(isfinite, each.scores))
            for each in self.attempts[model].values()
        )

    def draft_cost(self, model: int) -> float | None:
        """Work out the mean cost of writing one of a model's answers, on the standard tier."""
        own = (each.cost_usd for each in self.attempts[model].values() if each.state == "answered")
        if not (known := [cost for cost in (*self.calls.stored_costs(model), *own) if cost is not None]):
            return None
        writer = self.job.writers[model]
        paid = self.setup.store.ledger.paid_by_tier(writer.name, self.setup.name, DraftRow.table)
        in_full = sum(usd / tier_factor(writer, tier) for tier, usd in paid.items())
        return fmean(known) * (in_full / sum(paid.values()) if in_full else 1)

    def _draft(self, wanted: Sequence[Place]) -> None:
        if self._unjudged is not None and self.setup.roster.panel and not self.setup.store.is_dry_run:
            wanted = [place for place in wanted if place[1] == wanted[0][1]]  # the panel's trial
        got = self.caller.run(self.caller.together(self.calls.attempt(*place) for place in wanted))
        for (model, slot), attempt in zip(wanted, got, strict=True):
            self.attempts[model][slot] = attempt
            self.results.is_open[model, slot] = attempt.state == "waiting"
        for model in {model for model, _ in wanted}:
            self.results.may_draft[model] = not self._is_fruitless(model)
        shown = [slot for (_, slot), each in zip(wanted, got, strict=True) if each.state == "answered"]
        if any(map(_is_scored, got)):
            self._unjudged = None
        elif shown and self.setup.roster.panel:
            self._unjudged = [*(self._unjudged or ()), *shown]
        unjudged = self._unjudged or []  # one hard prompt is no verdict on a judge
        if any(each.awaits_judges for each in got) or (
            len(unjudged) >= _FRUITLESS and len(set(unjudged)) > 1
        ):
            self.cut_short = "judges"

    def _check(self, wanted: Sequence[Place]) -> None:
        got = self.caller.run(self.caller.together(self.calls.check(*place) for place in wanted))
        for (model, slot), is_sound in zip(wanted, got, strict=True):
            self.results.is_checked[model, slot] = is_sound
            self.results.may_check[model] &= is_sound

    def _is_fruitless(self, model: int) -> bool:
        made = [each for each in self.attempts[model].values() if each.state != "absent"]
        floors = self.setup.suite.floors_unanswered
        counted = [_is_scored(each) or (floors and each.state == "unanswered") for each in made]
        has_failed = len(made) >= _FRUITLESS and not any(counted[-_FRUITLESS:])
        return has_failed or any(each.state == "waiting" for each in made)

    def _compare(self, pairs: Sequence[RacePair]) -> None:
        got = self.caller.run(self.caller.together(map(self.calls.compare, pairs)))
        self.results.shares |= {pair: share for pair, (share, _) in zip(pairs, got, strict=True)}
        judged = [pair for share, pair in got if isfinite(share)]
        self.results.pair_calls = self.results.pair_calls - len(pairs) if 2 * len(judged) >= len(pairs) else 0
        if not self.setup.store.is_dry_run:
            add_picked_pairs(self.setup, judged)

    def _standing(self) -> RaceStanding:
        results, suite, pairing = self.results, self.setup.suite, self.setup.pairing
        scores, is_answer = np.full(results.scores.shape, np.nan), np.zeros(results.scores.shape, bool)
        answers = {
            (model, slot): each.scores
            for model, own in enumerate(self.attempts)
            for slot, each in own.items()
            if each.state == "answered"
        }
        if answers:
            places = tuple(np.array(list(answers)).T)
            scores[places], is_answer[places] = panel_scores(suite, np.array(list(answers.values()))), True
        for model, own in enumerate(self.attempts if suite.floors_unanswered else ()):
            floors = sorted(slot for slot, each in own.items() if each.state == "unanswered")
            # As on the board, a judge that is down must not leave a model with nothing but its floors.
            share = np.isfinite(scores[model, is_answer[model]]).mean() if is_answer[model].any() else 1
            scores[model, floors[: round(share * len(floors))]] = FLOOR
        is_paired = [bool(pairing and p.id not in pairing.skipped_prompts) for p in self.calls.order]
        may_pair = is_answer[:, : results.prompts] & np.array(is_paired)
        return race_standing(replace(results, scores=scores, may_pair=may_pair), self.within)

    def _take_stored(self, plan: Plan) -> None:
        """Start from the board's scores and verdicts."""
        snapshot, pairing = plan.snapshot, self.setup.pairing
        turn = {prompt.id: number for number, prompt in enumerate(self.calls.order)}
        for model, writer in enumerate(self.job.writers):
            stored = snapshot.summaries[writer.key].scores
            known = {
                (draft.iteration, draft.prompt_id): RaceDraft("answered", scores)
                for draft in stored.drafts
                if len(scores := [score for score in draft.scores if score is not None]) == len(draft.scores)
            } | dict.fromkeys(stored.unanswered, RaceDraft("unanswered"))
            for (iteration, prompt_id), attempt in known.items():
                slot = (iteration - 1) * len(turn) + turn[prompt_id]
                self.attempts[model][slot], self.results.is_open[model, slot] = attempt, False
        self.caller.untouched = Tally(reused=plan.left_alone([]).reused)
        if pairing:
            self.results.shares = _stored_shares(plan, self.job.writers, turn)
            most = MOST_PAIR_CALLS if pairing.protocol.is_fixed else pairing.calls
            self.results.pair_calls = min(MOST_PAIR_CALLS, most)
            self.results.is_rated[:] = [
                not any(unfinished_partitions(snapshot, writer).values()) for writer in self.job.writers
            ]


def _stored_shares(plan: Plan, writers: Sequence[Writer], turn: dict[str, int]) -> dict[RacePair, float]:
    numbers, shares = {writer.key: model for model, writer in enumerate(writers)}, defaultdict(list)
    for live in (live for key in numbers for live in plan.snapshot.live_pairs(key)):
        prompt_id, first, second = live.pair.shown
        share = live.verdict.first_share if live.verdict else None
        if share is not None and {first.model_key, second.model_key} <= numbers.keys():
            shares[RacePair(numbers[first.model_key], numbers[second.model_key], turn[prompt_id])].append(
                share
            )
    return {pair: fmean(each) for pair, each in shares.items()}


def _is_scored(attempt: RaceDraft) -> bool:
    return any(map(isfinite, attempt.scores))
