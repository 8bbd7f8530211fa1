"""What `write` leaves for a person to review: every step, the best one, and what is still wrong with it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from writebench_dagster.api.piece_files import FORMATS
from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.errors import StorageError
from writebench_dagster.models.recipe import RecipeRun
from writebench_dagster.suites.recipe import Edit, Review, UnsupportedClaim
from writebench_dagster.text.language import is_english
from writebench_dagster.text.slop import find_slop
from writebench_dagster.text.wording import dollars

PIECE, HANDOVER, BRIEF = "piece.md", "handover.md", "stages/brief.md"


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
    titles: tuple[str, ...] | None = None  # None if the call failed
    mended_claims: tuple[UnsupportedClaim, ...] = ()
    unsupported_claims: tuple[UnsupportedClaim, ...] | None = None  # None if the check failed
    slop: tuple[SlopCount, ...] = ()
    stages: tuple[StepScore, ...] = ()
    drafter: str | None = None
    editor: str | None = None
    judges: tuple[str, ...] = ()
    why: str = ""  # the drafter and the editor were chosen
    piece_cost_usd: float | None = None


async def hand_over(run: RecipeRun, edit: Edit | None, why: str) -> Handover:
    """Run the recipe, or revise a person's edit, and finish the best step."""
    await (run.revise(edit) if edit else run.write())
    chosen = run.steps[0] if edit else next((step for step, _ in run.ranked()), None)
    piece = chosen and (chosen.whole_piece if edit else chosen.piece)
    if run.setback or not (chosen and piece):
        return Handover()
    done = await run.finish(chosen, piece)
    ranked, text = run.ranked(), done.piece.text
    reviews = {step.name: review for step, review in ranked}
    scores = {name: review.score for name, review in reviews.items()}
    hits = find_slop(text, run.suite.slop_lists) if is_english(text) else []
    slop = Counter(" ".join(hit.phrase.split()) for hit in hits)
    return Handover(
        piece=text,
        stage=done.step.name,
        score=scores.get(done.step.name),
        criteria=_criteria(reviews[done.step.name]) if done.step.name in reviews else {},
        best_draft=next(
            (BestDraft(s.name, review.score, _criteria(review)) for s, review in ranked if s.is_single), None
        ),
        words=run.recipe.words(done.piece),
        target_words=edit.words if edit else run.recipe.target(run.prompt),
        titles=None if done.titles is None else tuple(done.titles),
        mended_claims=tuple(done.mended),
        unsupported_claims=None if done.claims is None else tuple(done.claims),
        slop=tuple(SlopCount(*each) for each in slop.most_common()),
        stages=tuple(StepScore(s.name, scores.get(s.name), len(s.assessments), s.fault) for s in run.steps),
        drafter=None if edit else run.crew.drafter.name,
        editor=run.crew.editor.name,
        judges=() if edit else tuple(judge.name for judge in run.crew.judges),
        why=why,
        piece_cost_usd=total_cost(outcome.cost_usd for outcome in run.outcomes.values()),
    )


def describe(handover: Handover) -> str:
    """Write a finished piece's hand-over as Markdown, which reads well enough in a terminal too."""
    slop = [f"- {hit.phrase}" + (f" ({hit.count} times)" if hit.count > 1 else "") for hit in handover.slop]
    english = is_english(handover.piece or "")
    no_slop = "None of the listed phrases." if english else "Not measured: the lists know only English."
    no_titles = "None came. Run the command again." if handover.titles is None else ""
    sections = {
        "# For your review": _summary(handover),
        "## Titles to choose from": "\n".join(f"- {title}" for title in handover.titles or ()) or no_titles,
        "## Scores": _scores(handover),
        "## Claims that were sent back for mending": _listed(handover.mended_claims),
        "## Claims that the research does not support": _claims(handover.unsupported_claims),
        "## Slop that remains": "\n".join(slop) or no_slop,
        "## Stages": _stages(handover),
    }
    return "\n\n".join(f"{heading}\n\n{text}" for heading, text in sections.items() if text)


def save_piece(run: RecipeRun, handover: Handover, folder: Path, formats: Sequence[str]) -> Path | None:
    """Save the steps and the hand-over, in `folder` or else in the first `folder-N` that loses nothing."""
    texts = {f"stages/{step.name}.md": step.piece.text for step in run.steps if step.piece}
    if handover.piece is not None:
        texts |= {PIECE: handover.piece, HANDOVER: describe(handover), BRIEF: run.brief}
    if not texts:
        return None
    files = {name: f"{text}\n".encode() for name, text in texts.items()}
    if handover.piece is not None:
        files |= {f"piece.{suffix}": FORMATS[suffix](handover.piece) for suffix in formats}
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


def _summary(handover: Handover) -> str:
    target = f", against a target of {handover.target_words:,}" if handover.target_words else ""
    size = f"{handover.words:,} words{target}. It cost {dollars(handover.piece_cost_usd)} in all."
    if not handover.drafter:
        return f"This is your version, revised by {handover.editor} and not judged: {size}"
    stage = (
        "the best-scoring stage, mended"
        if handover.mended_claims
        else f"{handover.stage}, the best-scoring stage"
    )
    crew = (
        f"Drafted by {handover.drafter}, edited by {handover.editor}, judged by {', '.join(handover.judges)}."
    )
    return f"The piece is {stage}: {size} {crew} {handover.why}".strip()


def _scores(handover: Handover) -> str:
    if not (single := handover.best_draft):
        return ""
    names = dict.fromkeys([*handover.criteria, *single.criteria])
    rows = [(name, handover.criteria.get(name), single.criteria.get(name)) for name in names]
    table = _table(
        ("", "Piece", f"Best single draft ({single.stage})"), [("Score", handover.score, single.score), *rows]
    )
    return f"{table}\n\nThe judges that chose the piece also gave these scores, so a small lead may be luck."


def _stages(handover: Handover) -> str:
    if not (judges := len(handover.judges)):
        return "\n".join(f"- {step.stage}: {step.fault}" for step in handover.stages if step.fault)
    rows = [(s.stage, s.score, s.fault or f"{s.judged} of {judges} judges") for s in handover.stages]
    return _table(("Stage", "Score", ""), rows)


def _claims(claims: Sequence[UnsupportedClaim] | None) -> str:
    if claims is None:
        return "The check failed, so the claims are unchecked. Run the command again, or check them yourself."
    return _listed(claims) or "The editor found none. It can miss some, so check names and numbers yourself."


def _listed(claims: Sequence[UnsupportedClaim]) -> str:
    return "\n".join(
        " ".join(f'- "{c.quote}" {"" if c.verbatim else "(not word for word)"} {c.reason}'.split())
        for c in claims
    )


def _table(headings: tuple[str, ...], rows: Sequence[tuple[Any, ...]]) -> str:
    cells = [headings, *([_cell(value) for value in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return " ".join(value.replace("|", "/").split())
    return "-" if value is None else f"{value:.1f}"
