"""An audit in plain sentences: what was found, and what the data cannot tell."""

from collections.abc import Iterator, Mapping
from typing import Any

from writebench_dagster.audit.wording import is_clear, with_interval
from writebench_dagster.text.wording import counted, listed

Row = Mapping[str, Any]

# An effect smaller than this share of the judge's spread is left to the tables, however sure.
_NOTABLE = 0.1
_WEAK_AGREEMENT = 0.5
_WEAK_SEPARATION = 0.05
_OFTEN_UNREADABLE = 0.02


def findings(audit: Row) -> list[str]:
    judges = audit["judges"]
    if not judges:
        return ["No judge has scored a draft, so there is nothing to audit."]
    sentences = [
        f"{row['judge']} gave every draft the same score ({row['mean']:g}), so it tells no two apart, "
        "and its bias and agreement cannot be measured."
        for row in judges
        if not row["spread"]
    ]
    if len(judges) == 1:
        sentences.append(
            f"There is only one judge, {judges[0]['judge']}. Favour, harshness, tastes and agreement are "
            "measured against other judges: add a second, from another lab."
        )
    else:
        sentences += [*_own_lab(audit), *_agreement(audit), *_relative_habits(judges), *_left_out(audit)]
    return [*sentences, *_own_habits(audit)]


def _own_lab(audit: Row) -> Iterator[str]:
    for row in audit["own_lab"]:
        judge, lab, points = row["judge"], row["lab"], with_interval(row, "bias", unit=" points")
        if row["low"] is None:
            yield f"There are too few models to tell whether {judge} favours its own lab, {lab}: {points}."
        elif is_clear(row, "bias"):
            verb = "favours" if row["bias"] > 0 else "marks down"
            yield f"{judge} {verb} its own lab, {lab}: {points}, over {counted(row['models'], 'model')}."
        else:
            yield f"The data cannot tell {judge}'s favour to its own lab, {lab}, from zero: {points}."
    for row in audit["own_lab_pairs"]:
        if is_clear(row, "bias"):
            share = with_interval(row, "bias", "+.1%", " of a win")
            yield f"In pairs, {row['judge']} gives these models from its own lab {share}."
    if any(is_clear(row, "bias") for row in audit["own_lab"]):
        yield "A taste for a lab's whole style cannot be told from self-preference."
    measured = {row["judge"] for row in audit["own_lab"]}
    rest = [row for row in audit["judges"] if row["judge"] not in measured and row["spread"]]
    if unknown := [row["judge"] for row in rest if not row["lab"]]:
        yield f"No lab is known for {listed(unknown)}, so own-lab favour is not measured there."
    if unrelated := [row["judge"] for row in rest if row["lab"] and not row["own_models"]]:
        yield f"No model here is known to share a lab with {listed(unrelated)}."
    if tangled := [row["judge"] for row in rest if row["own_models"]]:
        yield (
            f"The data cannot tell own-lab favour for {listed(tangled)}. That takes a judge from another "
            "lab on the same drafts, and models from a lab that has no judge."
        )


def _agreement(audit: Row) -> Iterator[str]:
    rows = audit["agreement"]
    if apart := [f"{row['judge']} with {row['other']}" for row in rows if row["n"] < 3]:
        yield f"These judges have too few drafts in common to be compared: {listed(apart)}."
    known = sorted((row for row in rows if row["spearman"] is not None), key=lambda row: row["spearman"])
    if not known:
        return
    least = known[0]
    names, figure = f"{least['judge']} and {least['other']}", with_interval(least, "spearman", ".2f")
    if len(known) == 1:
        yield f"{names} order drafts with a Spearman correlation of {figure}."
        yield "With two judges to compare, a difference between them could be either one's doing."
    else:
        most = known[-1]["spearman"]
        yield f"{names} agree least on drafts, at Spearman {figure}; the closest pair reach {most:.2f}."
    if least["high"] is not None and least["high"] < _WEAK_AGREEMENT:
        yield "That is weak agreement: `writebench calibrate` shows which judge is nearer to people."


def _relative_habits(judges: list[Row]) -> Iterator[str]:
    for row in judges:
        judge, floor = row["judge"], _NOTABLE * row["spread"]
        if is_clear(row, "offset") and abs(row["offset"]) > floor:
            manner = "more generous" if row["offset"] > 0 else "harsher"
            yield f"{judge} is {manner} than the others: {with_interval(row, 'offset', unit=' points')}."
        if is_clear(row, "scale", 1) and abs(row["scale"] - 1) > _NOTABLE:
            times = with_interval(row, "scale", ".2f", " times")
            weight = "more" if row["scale"] > 1 else "less"
            yield f"{judge} spreads models {times} as widely as the others, so it weighs {weight}."
        for trait, more, less, step in (
            ("length", "longer", "shorter", "each doubling of length"),
            ("slop", "sloppier", "less sloppy", "each standard deviation of slop"),
        ):
            if is_clear(row, trait) and abs(row[trait]) > floor / 2:
                points = with_interval(row, trait, unit=" points")
                liked = more if row[trait] > 0 else less
                yield f"{judge} likes {liked} drafts more than the others do: {points} for {step}."
    if untold := [trait for trait in ("length", "slop") if all(row[trait] is None for row in judges)]:
        yield f"The data cannot tell a taste for {' or '.join(untold)}: too few drafts are known to differ."


def _left_out(audit: Row) -> Iterator[str]:
    for board, name in (("elo", "Elo"), ("score", "score")):
        rows = [row for row in audit["left_out"] if row["board"] == board and row["leader"]]
        if not rows:
            continue
        for row in rows:
            if row["new_leader"]:
                yield f"Without {row['judge']}, first place by {name} goes to {row['leader']}."
        worst = max(rows, key=lambda row: row["largest_move"])
        if not worst["largest_move"]:
            yield f"The order by {name} is the same whichever judge is left out."
        else:
            holds = "" if any(row["new_leader"] for row in rows) else "; first place holds"
            places = counted(worst["largest_move"], "place")
            yield f"Leaving out {worst['judge']} changes the order by {name} most: up to {places}{holds}."


def _own_habits(audit: Row) -> Iterator[str]:
    for row in audit["judges"]:
        judge = row["judge"]
        if is_clear(row, "position"):
            side = "first" if row["position"] > 0 else "second"
            share = with_interval(row, "position", "+.1%", " of a win")
            yield f"In pairs, {judge} leans to the text shown {side}: the first gets {share}."
        elif row["pairs"] and row["position_low"] is None:
            yield f"{judge} has judged too few pairs in both orders to show a position bias."
        if row["separation_high"] is not None and row["separation_high"] < _WEAK_SEPARATION:
            yield f"{judge} hardly tells models apart: they explain {row['separation']:.0%} of its variance."
        if (row["unreadable"] or 0) >= _OFTEN_UNREADABLE:
            yield f"{row['unreadable']:.0%} of {judge}'s {row['replies']:,} replies could not be read."
    if audit["models"] < 2:
        yield "There is only one model, so the data cannot tell how well a judge separates models."
