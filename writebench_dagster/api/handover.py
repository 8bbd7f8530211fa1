"""What `write` leaves for a person to review: every step, the best one, and what is still wrong with it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.errors import StorageError
from writebench_dagster.models.recipe import RecipeRun
from writebench_dagster.suites.recipe import Review, UnsupportedClaim
from writebench_dagster.text.display import dollars
from writebench_dagster.text.language import is_english
from writebench_dagster.text.slop import find_slop

PIECE, HANDOVER = "piece.md", "handover.md"


@dataclass(frozen=True)
class BestDraft:
    stage: str
    score: float
    criteria: Mapping[str, float]


@dataclass(frozen=True)
class StepScore:
    stage: str
    score: float | None
    judged: int
    fault: str | None


@dataclass(frozen=True)
class SlopCount:
    phrase: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Handover:
    """Empty while there is no finished piece. Its JSON calls a step a stage."""

    piece: str | None = None
    stage: str | None = None
    score: float | None = None
    criteria: Mapping[str, float] = field(default_factory=dict)
    best_draft: BestDraft | None = None
    words: int | None = None
    target_words: int | None = None
    unsupported_claims: tuple[UnsupportedClaim, ...] | None = None  # None if the check failed
    slop: tuple[SlopCount, ...] = ()
    stages: tuple[StepScore, ...] = ()
    drafter: str | None = None
    editor: str | None = None
    judges: tuple[str, ...] = ()
    piece_cost_usd: float | None = None


async def hand_over(run: RecipeRun) -> Handover:
    """Run the recipe, and check the claims of its best step."""
    await run.write()
    ranked = run.ranked()
    if run.setback or not ranked:
        return Handover()
    step, best = ranked[0]
    claims = await run.unsupported_claims(best.piece)
    scores = {each.name: review.score for each, review in ranked}
    hits = find_slop(best.piece.text, run.suite.slop_lists) if is_english(best.piece.text) else []
    slop = Counter(" ".join(hit.phrase.split()) for hit in hits)
    return Handover(
        piece=best.piece.text,
        stage=step.name,
        score=best.score,
        criteria=_criteria(best),
        best_draft=next(
            BestDraft(s.name, review.score, _criteria(review)) for s, review in ranked if s.is_single
        ),
        words=run.recipe.words(best.piece),
        target_words=run.recipe.target(run.prompt),
        unsupported_claims=None if claims is None else tuple(claims),
        slop=tuple(SlopCount(*each) for each in slop.most_common()),
        stages=tuple(StepScore(s.name, scores.get(s.name), len(s.assessments), s.fault) for s in run.steps),
        drafter=run.crew.drafter.name,
        editor=run.crew.editor.name,
        judges=tuple(judge.name for judge in run.crew.judges),
        piece_cost_usd=total_cost(outcome.cost_usd for outcome in run.outcomes.values()),
    )


def describe(handover: Handover) -> str:
    """Write a finished piece's hand-over as Markdown, which reads well enough in a terminal too."""
    single, judges = handover.best_draft, handover.judges
    assert single
    names = dict.fromkeys([*handover.criteria, *single.criteria])
    rows = [("Score", handover.score, single.score)]
    by_criterion = [(name, handover.criteria.get(name), single.criteria.get(name)) for name in names]
    steps = [(s.stage, s.score, s.fault or f"{s.judged} of {len(judges)} judges") for s in handover.stages]
    slop = [f"- {hit.phrase}" + (f" ({hit.count} times)" if hit.count > 1 else "") for hit in handover.slop]
    english = is_english(handover.piece or "")
    no_slop = "None of the listed phrases." if english else "Not measured: the lists know only English."
    sections = [
        "# For your review",
        f"The piece is {handover.stage}, the best-scoring stage: {handover.words:,} words, "
        f"against a target of {handover.target_words:,}. "
        f"It cost {dollars(handover.piece_cost_usd)} in all. "
        f"Drafted by {handover.drafter}, edited by {handover.editor}, judged by {', '.join(judges)}.",
        "## Scores",
        _table(("", "Piece", f"Best single draft ({single.stage})"), [*rows, *by_criterion]),
        "The judges that chose the piece also gave these scores, so a small lead may be luck.",
        "## Claims that the research does not support",
        _claims(handover.unsupported_claims),
        "## Slop that remains",
        "\n".join(slop) or no_slop,
        "## Stages",
        _table(("Stage", "Score", ""), steps),
    ]
    return "\n\n".join(sections)


def save_piece(run: RecipeRun, handover: Handover, folder: Path) -> Path | None:
    """Save the steps and the hand-over, in `folder` or else in the first `folder-N` that loses nothing."""
    texts = {f"stages/{step.name}.md": step.piece.text for step in run.steps if step.piece}
    if handover.piece is not None:
        texts |= {PIECE: handover.piece, HANDOVER: describe(handover)}
    if not texts:
        return None
    files = {name: f"{text}\n".encode() for name, text in texts.items()}
    try:
        places = (folder if n == 1 else folder.with_name(f"{folder.name}-{n}") for n in count(1))
        place = next(place for place in places if _has_room(place, files))
        (place / "stages").mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (place / name).write_bytes(content)
    except OSError as error:
        raise StorageError(
            f"{folder} cannot be written: {error.strerror}. Run again with --out, at no new cost."
        ) from None
    return place


def _has_room(folder: Path, files: Mapping[str, bytes]) -> bool:
    if folder.is_file():
        return False
    return all(not (path := folder / name).exists() or path.read_bytes() == files[name] for name in files)


def _criteria(review: Review) -> dict[str, float]:
    return {name: round(score, 6) for name, score in review.criteria.items()}


def _claims(claims: Sequence[UnsupportedClaim] | None) -> str:
    if claims is None:
        return "The check failed, so the claims are unchecked. Run the command again, or check them yourself."
    lines = [
        " ".join(f'- "{c.quote}" {"" if c.verbatim else "(not word for word)"} {c.reason}'.split())
        for c in claims
    ]
    return "\n".join(lines) or "The editor found none. It can miss some, so check names and numbers yourself."


def _table(headings: tuple[str, ...], rows: Sequence[tuple[Any, ...]]) -> str:
    cells = [headings, *([_cell(value) for value in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return " ".join(value.replace("|", "/").split())
    return "-" if value is None else f"{value:.1f}"
