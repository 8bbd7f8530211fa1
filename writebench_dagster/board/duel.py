"""Is one model better than another? The answer that the stored results give, and its wording."""

from dataclasses import dataclass
from math import isnan

from writebench_dagster.board.build import solve
from writebench_dagster.board.notes import why_missing
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import limits_of
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.extra_pairs import Offer, make_offer, recorded_pairs
from writebench_dagster.rating.duel import Duel, Remedy, duel, purchases_made, remedy
from writebench_dagster.rating.intervals import MIN_PROMPTS, Gap
from writebench_dagster.rating.solve import Ratings
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES
from writebench_dagster.text.wording import dollars
from writebench_dagster.workspace.setup import SuiteSetup

_HOPELESS = 50  # times today's prompts


@dataclass(frozen=True)
class TwoWriters:
    """Two writers, and how they stand against each other."""

    snapshot: Snapshot
    a: Writer
    b: Writer
    ratings: Ratings
    duel: Duel
    purchases: int
    shared_prompts: int
    remedy: Remedy | None  # None unless both gaps are open, and without an interval
    offer: Offer | None

    @property
    def winner(self) -> Writer | None:
        if self.duel.winner is None:
            return None
        return self.a if self.duel.winner == self.snapshot.index[self.a.key] else self.b

    @property
    def loser(self) -> Writer | None:
        return self.winner and (self.b if self.winner is self.a else self.a)

    @property
    def calls_suffice(self) -> bool:
        """Whether the offer would probably settle it."""
        plan, offer = self.remedy, self.offer
        # Where both orders are judged together, an odd number of calls is rounded down.
        return bool(plan and offer and plan.calls_suffice and len(offer.pairs) >= plan.calls - 1)

    @property
    def notes(self) -> list[str]:
        """What the answer lacks, and what it cannot show."""
        notes = [
            f"{writer.name} lacks {lacking} of its {stage}."
            for writer in (self.a, self.b)
            for stage in STAGES
            if (lacking := _lacking(self.snapshot, writer, stage))
        ]
        if self.snapshot.method != "scores" and not (self.winner or isnan(self.duel.elo.low)):
            looks = " and for having looked before buying more" if self.purchases else ""
            notes.append(f"The intervals are wider than the board's, to allow for testing two gaps{looks}.")
        return notes + limits_of(self.snapshot.setup.roster.panel)

    @property
    def verdict(self) -> str:
        a, b, elo, score = self.a.name, self.b.name, self.duel.elo, self.duel.score
        gaps = [(score, "points of score", 1)]
        if self.snapshot.method != "scores":
            gaps.insert(0, (elo, "Elo", 0))
        if not (known := [each for each in gaps if not isnan(each[0].difference)]):
            why = "no matchups link them" if self.shared_prompts else "they have no prompt in common"
            return f"{a} and {b} cannot be compared: {why}."
        figures = f"{a} less {b} is {' and '.join(_described(*each) for each in known)}."
        if self.duel.is_conflict:
            in_pairs, in_scores = (a, b) if elo.sign > 0 else (b, a)
            return (
                f"No winner: the evidence conflicts. Matchups favour {in_pairs}, and rubric scores favour "
                f"{in_scores}. {figures}"
            )
        if self.winner:
            is_split = not all(gap.sign for gap, *_ in known)
            ground = "" if not is_split else ", by its scores" if score.sign else ", by its matchups"
            return f"{self.winner.name} is better{ground}. {figures}"
        if any(gap.is_open for gap, *_ in known):
            return f"{a} and {b} cannot be told apart. {figures}"
        return f"No winner: there are too few prompts for an interval. {figures}"

    @property
    def advice(self) -> str:
        """What would settle it."""
        if self.duel.is_conflict:
            return "More calls would not settle it. See which criteria matter to you, or try other judges."
        plan, offer = self.remedy, self.offer
        calls = f"{len(offer.pairs):,} more pairwise calls ({_price(offer)}, with --budget)" if offer else ""
        if plan is None and offer:
            return f"{calls} would give an interval."
        if plan is None:
            return f"An interval takes judged drafts from both on {MIN_PROMPTS} prompts or more."
        if self.calls_suffice:
            return f"If the gap is real, {calls} would probably settle it."
        if plan.prompts is None or plan.prompts > _HOPELESS * self.shared_prompts:
            said = "The gap is too small for any likely number of prompts to settle."
        else:
            said = f"If the gap is real, about {plan.prompts:,} prompts in all would probably settle it."
            if not self.snapshot.setup.pairing:
                said += " More iterations help less, since they repeat the same prompts."
        return said + (f" {calls} would narrow the interval, but probably not enough." if offer else "")


def compare_writers(setup: SuiteSetup, name_a: str, name_b: str, may_lack_drafts: bool = False) -> TwoWriters:
    setup.check()
    a, b = setup.roster.writer_named(name_a), setup.roster.writer_named(name_b)
    if a.key == b.key:
        raise InputError(f"{a.name} is named twice. Name two different models.")
    snapshot = Snapshot(setup)
    for writer in () if may_lack_drafts else (a, b):
        if not (snapshot.drafts(writer.key) or snapshot.summaries[writer.key].scores.unanswered):
            raise InputError(f"{writer.name} has no drafts in {setup.name}: {why_missing(snapshot, writer)}.")
    first, second = snapshot.index[a.key], snapshot.index[b.key]
    rated, verdicts = snapshot.evidence()
    pieces, recorded, ratings = snapshot.pieces, recorded_pairs(snapshot), solve(snapshot, rated, verdicts)
    purchases = purchases_made(pieces, recorded, first, second)
    found = duel(ratings, first, second, purchases)
    shared = len(set(rated.prompt[rated.model == first]) & set(rated.prompt[rated.model == second]))
    plan, offer = None, None
    if found.winner is None and not found.is_conflict:
        plan = remedy(ratings, first, second, purchases)
        if setup.pairing and (plan or shared >= MIN_PROMPTS):
            # With no interval to estimate from, two calls on each prompt will give one.
            offer = make_offer(snapshot, recorded, a, b, plan.calls if plan else 2 * shared)
    return TwoWriters(snapshot, a, b, ratings, found, purchases, shared, plan, offer)


def _described(gap: Gap, unit: str, digits: int) -> str:
    value, low, high = (f"{figure:+.{digits}f}" for figure in (gap.difference, gap.low, gap.high))
    return f"{value} {unit}" + (
        "" if isnan(gap.low) else f" ({100 * gap.level:.3g}% interval {low} to {high})"
    )


def _lacking(snapshot: Snapshot, writer: Writer, stage: str) -> int:
    parts = snapshot.coverage(writer, stage).values()
    return sum(part.pending + part.failed + part.rejected + part.given_up for part in parts)


def _price(offer: Offer) -> str:
    cost = offer.cost_usd
    return "price unknown" if cost is None else f"about {dollars(cost)}" if cost else "free"
