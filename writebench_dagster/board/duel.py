"""Is one model better than another? The answer that the stored results give, and its wording."""

from dataclasses import dataclass
from math import isnan

from writebench_dagster.board.build import solve
from writebench_dagster.board.notes import why_missing
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import limits_of
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.extra_pairs import Offer, make_offer, recorded_pairs
from writebench_dagster.rating.duel import Duel, Remedy, duel, level_after, purchases_made, remedy
from writebench_dagster.rating.intervals import MIN_PROMPTS
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES
from writebench_dagster.text.display import dollars
from writebench_dagster.workspace.setup import SuiteSetup

_HOPELESS = 50  # times today's prompts


@dataclass(frozen=True)
class TwoWriters:
    """Two writers, and how they stand against each other."""

    snapshot: Snapshot
    a: Writer
    b: Writer
    duel: Duel
    shared_prompts: int
    remedy: Remedy | None  # None once there is a winner, and without an interval
    offer: Offer | None

    @property
    def winner(self) -> Writer | None:
        return None if self.duel.winner is None else self.snapshot.writers[self.duel.winner]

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
        if self.duel.level > level_after(0):
            notes.append(
                "The interval is wider than the board's, to allow for having looked before buying more."
            )
        return notes + limits_of(self.snapshot.setup.roster.panel)

    @property
    def verdict(self) -> str:
        a, b, found = self.a.name, self.b.name, self.duel
        if isnan(found.difference):
            why = "no matchups link them" if self.shared_prompts else "they have no prompt in common"
            return f"{a} and {b} cannot be compared: {why}."
        gap = f"{a} less {b} is {found.difference:+.0f} Elo"
        if isnan(found.low):
            return f"No winner: there are too few prompts for an interval. {gap}."
        gap += f", with a {100 * found.level:.3g}% interval of {found.low:+.0f} to {found.high:+.0f}."
        winner = self.winner
        return f"{winner.name} is better. {gap}" if winner else f"{a} and {b} cannot be told apart. {gap}"

    @property
    def advice(self) -> str:
        """What would settle it."""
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


def compare_writers(setup: SuiteSetup, name_a: str, name_b: str) -> TwoWriters:
    setup.check()
    a, b = setup.roster.writer_named(name_a), setup.roster.writer_named(name_b)
    if a.key == b.key:
        raise InputError(f"{a.name} is named twice. Name two different models.")
    snapshot = Snapshot(setup)
    for writer in (a, b):
        if not snapshot.drafts(writer.key):
            raise InputError(f"{writer.name} has no drafts in {setup.name}: {why_missing(snapshot, writer)}.")
    first, second = snapshot.index[a.key], snapshot.index[b.key]
    pieces, recorded, ratings = snapshot.pieces, recorded_pairs(snapshot), solve(snapshot)
    purchases = purchases_made(pieces, recorded, first, second)
    found = duel(ratings, first, second, purchases)
    shared = len(set(pieces.prompt[pieces.model == first]) & set(pieces.prompt[pieces.model == second]))
    plan, offer = None, None
    if found.winner is None:
        plan = remedy(ratings, first, second, purchases)
        if setup.pairing and (plan or shared >= MIN_PROMPTS):
            # With no interval to estimate from, two calls on each prompt will give one.
            offer = make_offer(snapshot, recorded, a, b, plan.calls if plan else 2 * shared)
    return TwoWriters(snapshot, a, b, found, shared, plan, offer)


def _lacking(snapshot: Snapshot, writer: Writer, stage: str) -> int:
    parts = snapshot.coverage(writer, stage).values()
    return sum(part.pending + part.failed + part.rejected + part.given_up for part in parts)


def _price(offer: Offer) -> str:
    cost = offer.cost_usd
    return "price unknown" if cost is None else f"about {dollars(cost)}" if cost else "free"
