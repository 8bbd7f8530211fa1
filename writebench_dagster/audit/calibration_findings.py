"""A calibration in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from writebench_dagster.audit.inputs import PANEL
from writebench_dagster.audit.wording import is_clear, with_interval
from writebench_dagster.text.wording import counted, listed

Row = Mapping[str, Any]

_TENTATIVE_ALPHA = 0.667  # Krippendorff's least for drawing conclusions from single ratings
_ENOUGH_DRAFTS = 30


def calibration_findings(result: Row, cautions: Sequence[tuple[str, str]]) -> list[str]:
    grouped: dict[str, dict[str, None]] = defaultdict(dict)
    for sentence, metric in cautions:
        grouped[sentence][metric] = None
    sentences = [
        *_correlations(result["agreement"]),
        *(listed(metrics).join(sentence.rsplit("{}", 1)) for sentence, metrics in grouped.items()),
        *_choices(result["pairwise"]),
        *_raters(result["raters"]),
        *_changes(result["change"]),
    ]
    judges = {row["judge"] for row in (*result["agreement"], *result["pairwise"])}
    if len(judges) == 1:
        sentences.append(f"There is only one judge, {judges.pop()}, so the panel has no row of its own.")
    if result["unjudged_drafts"]:
        sentences.append(
            f"Left out: {counted(result['unjudged_drafts'], 'rated draft')} with no judge's score."
        )
    return sentences


def _subject(judge: str) -> str:
    return "The panel" if judge == PANEL else judge


def _correlations(rows: Sequence[Row]) -> Iterator[str]:
    by_judge: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row["spearman"] is not None:
            by_judge[row["judge"]].append(row)
    for judge, own in by_judge.items():
        if len(own) == 1:
            figure = f"{with_interval(own[0], 'spearman', '.2f')} on {own[0]['metric']}"
        else:
            figure = f"{fmean(row['spearman'] for row in own):.2f}, on average over {len(own)} metrics"
        sentence = f"{_subject(judge)} correlates with people at Spearman {figure}."
        if unsure := [row["metric"] for row in own if not is_clear(row, "spearman")]:
            where = f" on {listed(unsure)}" if len(unsure) < len(own) else ""
            sentence += f" The data cannot tell that from chance{where}."
        if reversed_ := [row["metric"] for row in own if is_clear(row, "spearman") and row["spearman"] < 0]:
            sentence += f" It runs against them on {listed(reversed_)}: check which end of the scale is good."
        yield sentence
    if by_judge and (most := max(row["n"] for row in rows)) < _ENOUGH_DRAFTS:
        yield f"With {counted(most, 'draft')} rated, intervals are wide. Aim for {_ENOUGH_DRAFTS} or more."


def _choices(rows: Sequence[Row]) -> Iterator[str]:
    known = [row for row in rows if row["n"]]
    if rows and not known:
        yield "No pair has both a person's preference and a judge's scores, so pairs tell nothing yet."
    for row in known:
        if is_clear(row, "agreement", 0.5):
            share = with_interval(row, "agreement", ".0%")
            yield f"{_subject(row['judge'])} sides with people in {share} of {counted(row['n'], 'pair')}."
    if unsure := [row["judge"] for row in known if not is_clear(row, "agreement", 0.5)]:
        pairs = counted(max(row["n"] for row in known), "pair")
        yield f"On {pairs}, the data cannot tell agreement with people from a coin toss for {listed(unsure)}."


def _raters(rows: Sequence[Row]) -> Iterator[str]:
    if all(row["raters"] == 1 for row in rows):
        yield "There is only one rater, so agreement among people cannot be measured. Ask a second person."
        return
    if few := [row["metric"] for row in rows if row["shared"] < 2]:
        yield f"Too few drafts were rated by two people to measure their agreement on {listed(few)}."
    if flat := [row["metric"] for row in rows if row["shared"] >= 2 and row["alpha"] is None]:
        yield f"Every shared rating is the same on {listed(flat)}, so alpha is undefined."
    if weak := [row for row in rows if row["alpha"] is not None and row["alpha"] < _TENTATIVE_ALPHA]:
        yield (
            f"People agree only weakly with each other on {listed(row['metric'] for row in weak)} "
            f"(alpha at most {max(row['alpha'] for row in weak):.2f}), which limits what a judge can reach."
        )


def _changes(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        if is_clear(row, "change"):
            verb = "rose" if row["change"] > 0 else "fell"
            yield f"Agreement on {row['metric']} {verb} from {row['before']:.2f} to {row['after']:.2f}."
    if unsure := [row["metric"] for row in rows if not is_clear(row, "change")]:
        yield f"The data cannot tell that agreement changed on {listed(unsure)}."
