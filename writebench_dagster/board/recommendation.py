"""What a race found: the winner, the contenders and the cheapest of them."""

from dataclasses import dataclass

from writebench_dagster.board.build import rounded
from writebench_dagster.board.race_words import (
    RacedModel,
    cheaper_note,
    contenders_note,
    pair_notes,
    unplaced_note,
    unseen_note,
    value_note,
    verdict,
)
from writebench_dagster.models.judges import limits_of
from writebench_dagster.pipeline.race import Race


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """docs/pick.md describes the fields."""

    suite: str
    within: float
    winner: str | None = None
    contenders: tuple[str, ...] = ()
    best_value: str | None = None
    settled: bool = False
    reason: str | None = None
    verdict: str = ""
    notes: tuple[str, ...] = ()
    models: tuple[RacedModel, ...] = ()


def recommend(race: Race) -> Recommendation:
    if len(race.job.writers) == 1:
        return _alone(race)
    rows = {model: _row(race, model) for model in race.best_first}
    reason, ranked = _reason(race, rows), list(rows.values())
    near = _within_margin(ranked, race.within)
    priced = [row for row in near if row.cost_per_draft_usd is not None or len(near) == 1]
    cheapest = min(priced, key=lambda row: row.cost_per_draft_usd or 0, default=None)
    notes = [
        *(unseen_note(race, ranked[0]) if reason == "settled" else ()),
        *contenders_note(ranked),
        *([value_note(near, cheapest)] if race.standing.is_placed.any() else []),
        *cheaper_note([row for row in ranked if row not in near], cheapest, race.within),
        *pair_notes(race),
        *(unplaced_note(race, model, row) for model, row in rows.items() if row.status == "unplaced"),
        *limits_of(race.setup.roster.panel),
    ]
    return Recommendation(
        suite=race.setup.name,
        within=race.within,
        winner=None if race.standing.winner is None else ranked[0].model,
        contenders=tuple(row.model for row in ranked if row.status in ("winner", "contender")),
        best_value=cheapest.model if cheapest else None,
        settled=reason == "settled",
        reason=reason,
        verdict=verdict(race, rows, reason),
        notes=tuple(notes),
        models=tuple(ranked),
    )


def _alone(race: Race) -> Recommendation:
    name = race.job.writers[0].name
    return Recommendation(
        suite=race.setup.name,
        within=race.within,
        winner=name,
        contenders=(name,),
        best_value=name,
        settled=True,
        reason="alone",
        verdict=f"{name} is the only model, so there was nothing to race, and it was not called.",
    )


def _reason(race: Race, rows: dict[int, RacedModel]) -> str:
    """Say why it stopped. A model that its calls kept out of the race may be the best, so none is settled."""
    standing = race.standing
    is_kept_out = any(row.missing for model, row in rows.items() if not standing.is_placed[model])
    is_stuck = standing.is_in & ~race.results.may_draft
    is_held_up = any(row.missing for model, row in rows.items() if is_stuck[model])
    if standing.is_settled and not (is_kept_out or race.is_patchy or race.unplaced_rivals):
        return "settled"
    if race.cut_short == "budget":
        return "budget"
    return "missing" if race.cut_short or is_kept_out or is_held_up or race.is_patchy else "prompts"


def _row(race: Race, model: int) -> RacedModel:
    standing = race.standing
    behind, margin = standing.behind[model], standing.behind_margin[model]
    if model == standing.winner:
        status = "winner"
    elif standing.is_placed[model]:
        status = "contender" if standing.is_in[model] or behind <= max(margin, race.within) else "out"
    else:
        status = "contender" if standing.prompts[model] and not standing.is_placed.any() else "unplaced"
    gap = [behind, behind - margin, behind + margin] if model != standing.winner else [None] * 3
    score, middle, low, high = rounded([standing.score[model].clip(0, 100), *gap])
    return RacedModel(
        race.job.writers[model].name,
        status,
        score,
        behind=middle,
        behind_low=low,
        behind_high=high,
        prompts=int(standing.prompts[model]),
        unanswered=sum(each.state == "unanswered" for each in race.attempts[model].values()),
        missing=race.lacking(model),
        cost_per_draft_usd=rounded(race.draft_cost(model)),
    )


def _within_margin(rows: list[RacedModel], within: float) -> list[RacedModel]:
    """Find the winner, and the others whose scores so far are within the margin of the highest."""
    scored = [(row, row.score) for row in rows if row.status != "unplaced" and row.score is not None]
    top = max((score for _, score in scored), default=0)
    return [
        row
        for row, score in scored
        if row.status == "winner" or (row.behind_low is not None and top - score <= within)
    ]
