"""Why the loser of a comparison lost."""

from collections.abc import Sequence
from dataclasses import dataclass

from writebench_dagster.board.build import build_board
from writebench_dagster.board.duel import TwoWriters
from writebench_dagster.board.duel_details import DirectVerdict, PromptGap
from writebench_dagster.judging.pairwise import FIRST, SECOND
from writebench_dagster.judging.remarks import remarks
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition
from writebench_dagster.store.board_records import BoardRow
from writebench_dagster.text.wording import counted

# The board's counts of failed drafts, each with what the writer did.
FAILURES = (
    ("empty", "wrote nothing for"),
    ("refused", "refused"),
    ("looping", "looped in"),
    ("copied", "copied"),
    ("cut_off", "was cut off on"),
)
_WORST_PROMPTS = 3
# Smaller differences are not worth a mention.
_LENGTH_RATIO, _SLOP_RATIO, _LEAST_SLOP_GAP = 1.25, 1.25, 1.0


@dataclass(frozen=True)
class WorstPrompt:
    prompt: str
    title: str
    a: float | None
    b: float | None
    share: float | None  # A's, of their matchups on it
    judge: str | None
    words: str | None  # the judge's own


def reasons(two: TwoWriters) -> tuple[str, ...]:
    """Say how the loser's failures, length and slop differ from the winner's."""
    if not (two.winner and two.loser):
        return ()
    rows = {row.model: row for row in build_board(two.snapshot, ratings=two.ratings).rows}
    loser, winner = rows[two.loser.name], rows[two.winner.name]
    failures = [
        f"{loser.model} {did} {counted(loser.get(column), 'draft')}, against {winner.get(column)} for "
        f"{winner.model} ({column})."
        for column, did in FAILURES
        if loser.get(column) > winner.get(column)
    ]
    return (*failures, *_text_reasons(loser, winner))


def worst_prompts(
    two: TwoWriters, prompts: Sequence[PromptGap], verdicts: Sequence[DirectVerdict]
) -> tuple[WorstPrompt, ...]:
    """Find where the loser fell furthest behind, by the evidence that decided, and what a judge said."""
    if not two.loser:
        return ()
    sign = 1 if two.loser is two.a else -1
    by_matchups = bool(verdicts) and not two.duel.score.sign

    def lead(gap: PromptGap) -> float:
        """The loser's."""
        if by_matchups:
            return 0 if gap.share is None else sign * (gap.share - 0.5)
        return sign * (gap.difference or 0)

    worst = sorted((gap for gap in prompts if lead(gap) < 0), key=lead)[:_WORST_PROMPTS]
    said = _said_of_pairs(verdicts, sign) if by_matchups else _said_of_drafts(two)
    found = []
    for gap in worst:
        judge, reply = said.get(gap.prompt, (None, ""))
        found.append(
            WorstPrompt(gap.prompt, gap.title, gap.a, gap.b, gap.share, judge, remarks(reply) or None)
        )
    return tuple(found)


def _text_reasons(loser: BoardRow, winner: BoardRow) -> list[str]:
    found = []
    if (
        loser.length
        and winner.length
        and not 1 / _LENGTH_RATIO < loser.length / winner.length < _LENGTH_RATIO
    ):
        way = "longer" if loser.length > winner.length else "shorter"
        found.append(
            f"{loser.model} writes {way} drafts: a length "
            f"of {loser.length:,.0f} characters, against {winner.length:,.0f}."
        )
    slop, other = loser.slop, winner.slop
    if slop is not None and other is not None and slop > max(_SLOP_RATIO * other, other + _LEAST_SLOP_GAP):
        found.append(f"{loser.model} has more slop: {slop:.1f} per 1,000 words, against {other:.1f}.")
    return found


def _said_of_drafts(two: TwoWriters) -> dict[str, tuple[str, str]]:
    """By prompt: the judge and the reply behind the loser's lowest score. A story's last reply sums it up."""
    assert two.loser
    setup, lowest = two.snapshot.setup, dict[str, tuple[float, str, str]]()
    for iteration in setup.iterations:
        partition = JudgmentPartition(DraftPartition(setup, two.loser, iteration))
        for row in partition.scored(partition.rows, partition.judged):
            if not row or row.status != "ok" or row.score is None:
                continue
            if row.prompt_id not in lowest or row.score <= lowest[row.prompt_id][0]:
                lowest[row.prompt_id] = row.score, row.judge, row.reply
    return {prompt_id: (judge, reply) for prompt_id, (_, judge, reply) in lowest.items()}


def _said_of_pairs(verdicts: Sequence[DirectVerdict], sign: int) -> dict[str, tuple[str, str]]:
    """By prompt: the judge and the reply of the loser's worst matchup, with A and B for its labels."""
    said = {}
    for verdict in sorted(verdicts, key=lambda verdict: -sign * verdict.share):
        first, second = ("[A]", "[B]") if verdict.a_went_first else ("[B]", "[A]")
        reply = verdict.row.reply.replace(FIRST, first).replace(SECOND, second)
        said[verdict.prompt_id] = verdict.row.judge, reply
    return said
