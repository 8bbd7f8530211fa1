"""A race in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import isnan

from writebench_dagster.pipeline.race import Race
from writebench_dagster.rating.race import FEWEST_PROMPTS
from writebench_dagster.text.wording import counted, dollars, listed


@dataclass(frozen=True)
class RacedModel:
    model: str
    status: str  # winner, contender, out or unplaced
    score: float | None
    behind: float | None  # the winner
    behind_low: float | None
    behind_high: float | None
    prompts: int
    unanswered: int
    missing: int
    cost_per_draft_usd: float | None


def narrated(race: Race) -> Iterator[str]:
    """Run the race, and give a line whenever there is news."""
    return (line for line, _ in groupby(filter(None, (_progress(race) for _ in race.rounds()))))


def _progress(race: Race) -> str | None:
    """Say who is left after a round, once there is anything to go by."""
    standing, names = race.standing, [writer.name for writer in race.job.writers]
    if standing.winner is None or race.cut_short or not standing.is_placed.any():
        return None
    left = [names[model] for model in race.best_first if standing.is_in[model]]
    made = max(sum(each.state != "absent" for each in own.values()) for own in race.attempts)
    if finalists := dict.fromkeys(names[model] for pair in standing.pairs for model in pair[:2]):
        return f"Close finalists: judging {len(standing.pairs)} pairs between {listed(finalists)}."
    if standing.checks:
        return f"Checking {counted(len(standing.checks), 'more draft')} of {left[0]} for rare failures."
    if any(standing.is_placed[model] for model, _ in standing.drafts):
        only = ", which drafts on in case it has rare failures" if len(left) == 1 else ""
        return f"After {counted(made, 'draft')}, {len(left)} of {len(names)} left: {listed(left)}{only}."
    return None


def verdict(race: Race, rows: Mapping[int, RacedModel], reason: str) -> str:
    standing, margin = race.standing, f"{race.within:g} point{'' if race.within == 1 else 's'}"
    unplaced = [row.model for row in rows.values() if row.status == "unplaced" and row.missing]
    unplaced += [rows[model].model for model in race.unplaced_rivals]
    why = _why_unsettled(race, reason)
    if standing.winner is None:
        return f"There is no winner, since no draft has a score{'' if reason == 'prompts' else f': {why}'}."
    winner = rows[standing.winner]
    scored = f"{winner.score:.1f} on {counted(winner.prompts, 'prompt')}"
    if reason == "settled":
        field = counted(int(standing.is_placed.sum()), "model")
        return (
            f"Pick {winner.model}. It scored {scored}, and is within {margin} of the best of {field}, at 95%."
        )
    rivals = [row.model for model, row in rows.items() if standing.is_in[model] and row is not winner]
    if not standing.is_placed[standing.winner]:
        doubt = f"It takes {FEWEST_PROMPTS} prompts to tell models apart."
    elif rivals or unplaced:
        doubt = f"{listed(dict.fromkeys([*rivals, *unplaced]))} may yet be more than {margin} better."
    elif race.is_patchy:
        doubt = (
            f"A score is missing for {winner.missing} of its {len(race.attempts[standing.winner])} drafts."
        )
    else:
        doubt = "It has too few drafts to show how often it fails."
    return f"{winner.model} leads with {scored}, but the race is unsettled. {doubt} It ended because {why}."


def _why_unsettled(race: Race, reason: str) -> str:
    if reason == "budget":
        return "the budget allowed no more calls. Picking again goes on from here"
    if reason == "prompts":
        return "the prompts ran out. Add prompts, or accept a wider margin"
    if any(halt.cause == "waiting" for halt in race.caller.halts.causes):
        return "some of its calls are out in a batch. Pick again once that has ended"
    if race.cut_short:
        return "the judges have not scored the latest drafts. Pick again once they can"
    return "some drafts could not be written or scored. Pick again once they can, or without that model"


def contenders_note(rows: Sequence[RacedModel]) -> Iterator[str]:
    if names := [row.model for row in rows if row.status == "contender"]:
        yield f"Also in contention: {listed(names)}."


def value_note(near: Sequence[RacedModel], cheapest: RacedModel | None) -> str:
    """`near` are the winner and then the others within the margin."""
    winner, unpriced = near[0], [row.model for row in near if row.cost_per_draft_usd is None]
    unknown = f"The cost of a draft is unknown for {listed(unpriced)}." if unpriced else ""
    if len(near) == 1:
        return "No other model's score so far is within the margin, so it is also the best value."
    if cheapest is None:
        return unknown
    cost = f"{dollars(cheapest.cost_per_draft_usd)} a draft"
    if cheapest is winner:
        return f"Within the margin, {winner.model} is also the cheapest, at {cost}. {unknown}".strip()
    against = "" if winner.model in unpriced else f" against {dollars(winner.cost_per_draft_usd)}"
    return (
        f"Best value: {cheapest.model}, at {cost}{against}. It is {cheapest.behind:.1f} behind "
        f"({cheapest.behind_low:.1f} to {cheapest.behind_high:.1f}). {unknown}"
    ).strip()


def cheaper_note(others: Sequence[RacedModel], cheapest: RacedModel | None, within: float) -> Iterator[str]:
    """Name the cheaper models that seem to be outside the margin, and may not be."""
    names = [
        row.model
        for row in others
        if row.behind_low is not None and row.behind_low <= within and row.cost_per_draft_usd is not None
        if cheapest and row.cost_per_draft_usd < (cheapest.cost_per_draft_usd or 0)
    ]
    if names:
        yield f"Cheaper, and probably but not surely outside the margin: {listed(names)}."


def pair_notes(race: Race) -> Iterator[str]:
    failed = {frozenset(pair[:2]) for pair, share in race.results.shares.items() if isnan(share)}
    for final in race.standing.finals:
        leader, rival = (race.job.writers[model].name for model in (final.leader, final.rival))
        judged = f"Side by side on {counted(final.prompts, 'prompt')}, the judges"
        if isnan(final.share):
            if {final.leader, final.rival} in failed:
                yield f"{leader} and {rival} could not be judged side by side, so only their scores count."
        elif final.low > 0.5:
            yield f"{judged} preferred {rival} ({final.share:.0%}) to {leader}, which had the top score."
        elif final.high < 0.5:
            yield f"{judged} preferred {leader} ({1 - final.share:.0%}) to {rival}."
        else:
            yield f"{judged} had no clear preference between {leader} ({1 - final.share:.0%}) and {rival}."


def unseen_note(race: Race, winner: RacedModel) -> Iterator[str]:
    if (rate := race.standing.unseen_rate) and not winner.unanswered:
        yield (
            f"The suite is too small to show rare failures: {winner.model} may yet fail on one draft in "
            f"{max(round(1 / rate), 2)}, which would cost it the win. More prompts or iterations would tell."
        )


def unplaced_note(race: Race, model: int, row: RacedModel) -> str:
    writer = race.job.writers[model]
    if row.missing and race.cut_short == "budget":
        why = "the budget ran out first"
    elif row.missing:
        why = f"it has no score for {row.missing} of the drafts that it was asked for"
    elif row.unanswered and not row.prompts:
        why = "it refused, or answered with nothing"
    elif race.results.is_open[model].any():
        why = "the race stopped too soon"
    elif race.setup.roster.is_held(writer) and not race.job.may_draft(writer):
        why = "it shares an endpoint with another revision; serve it, and name it with --model"
    else:
        why = f"it has scores on {row.prompts} of the prompts, and it takes {FEWEST_PROMPTS}"
    return f"{row.model} was not compared with the others: {why}."
