"""Is one model better than another? The answer that the stored evidence gives."""

from dataclasses import dataclass

from writebench_dagster.engine.bench import STAGES, Bench
from writebench_dagster.engine.board import solve
from writebench_dagster.engine.board_notes import why_missing
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.extra_pairs import Offer, make_offer, recorded_pairs
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.duel import Duel, Remedy, duel, level_after, purchases_made, remedy
from writebench_dagster.rating.intervals import MIN_PROMPTS
from writebench_dagster.text.style import STYLE_LIMITS


@dataclass(frozen=True)
class Comparison:
    evidence: Evidence
    a: Model
    b: Model
    duel: Duel
    shared_prompts: int
    remedy: Remedy | None  # None once there is a winner, and without an interval
    offer: Offer | None  # the pairs that a budget would buy

    @property
    def winner(self) -> Model | None:
        return None if self.duel.winner is None else self.evidence.models[self.duel.winner]

    @property
    def calls_suffice(self) -> bool:
        """Whether the offer would probably settle it."""
        plan, offer = self.remedy, self.offer
        # Under the eqbench protocol an odd number of calls is rounded down.
        return bool(plan and offer and plan.calls_suffice and len(offer.pairs) >= plan.calls - 1)

    @property
    def notes(self) -> list[str]:
        """What the answer lacks, and what it cannot show."""
        notes = [
            f"{model.name} lacks {lacking} of its {stage}."
            for model in (self.a, self.b)
            for stage in STAGES
            if (lacking := _lacking(self.evidence, model, stage))
        ]
        if self.duel.level > level_after(0):
            notes.append(
                "The interval is wider than the board's, to allow for having looked before buying more."
            )
        if any(judge.config.provider == "builtin" for judge in self.evidence.bench.panel):
            notes.append(STYLE_LIMITS)
        return notes


def _lacking(evidence: Evidence, model: Model, stage: str) -> int:
    parts = evidence.coverage(model, stage).values()
    return sum(part.pending + part.failed + part.rejected + part.given_up for part in parts)


def compare(bench: Bench, name_a: str, name_b: str) -> Comparison:
    bench.check()
    a, b = bench.model_named(name_a), bench.model_named(name_b)
    if a.key == b.key:
        raise InputError(f"{a.name} is named twice. Name two different models.")
    evidence = Evidence(bench)
    for model in (a, b):
        if not evidence.digests[model.key].pieces:
            raise InputError(f"{model.name} has no drafts in {bench.name}: {why_missing(evidence, model)}.")
    first, second = evidence.index[a.key], evidence.index[b.key]
    pieces, recorded, ratings = evidence.pieces, recorded_pairs(evidence), solve(evidence)
    purchases = purchases_made(pieces, recorded, first, second)
    found = duel(ratings, first, second, purchases)
    shared = len(set(pieces.prompt[pieces.model == first]) & set(pieces.prompt[pieces.model == second]))
    plan, offer = None, None
    if found.winner is None:
        plan = remedy(ratings, first, second, purchases)
        if bench.pairing and (plan or shared >= MIN_PROMPTS):
            # With no interval to estimate from, two calls on each prompt will give one.
            offer = make_offer(evidence, recorded, a, b, plan.calls if plan else 2 * shared)
    return Comparison(evidence, a, b, found, shared, plan, offer)
