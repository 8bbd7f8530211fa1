"""What `write` leaves for a person to review: every stage, the best one, and what is still wrong with it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from writebench_dagster.engine.outcomes import total_cost
from writebench_dagster.engine.recipe import RecipeRun, Stage
from writebench_dagster.errors import StorageError
from writebench_dagster.suites.recipe import Review
from writebench_dagster.text.display import dollars
from writebench_dagster.text.slop import find_slop

PIECE, HANDOVER = "piece.md", "handover.md"
Handover = dict[str, Any]  # JSON values


async def hand_over(run: RecipeRun) -> Handover | None:
    """Run the recipe and check the best stage's claims. None while there is no finished piece."""
    await run.cook()
    ranked = run.ranked()
    if run.setback or not ranked:
        return None
    stage, best = ranked[0]
    claims = await run.unsupported_claims(best.piece)
    single = next(pair for pair in ranked if pair[0].is_single)
    scores = {each.name: review.score for each, review in ranked}
    slop = Counter(" ".join(hit.phrase.split()) for hit in find_slop(best.piece.text, run.suite.slop_lists))
    return {
        "piece": best.piece.text,
        **_scored(stage, best),
        "best_draft": _scored(*single),
        "words": run.recipe.words(best.piece),
        "target_words": run.recipe.target(run.prompt),
        "unsupported_claims": None if claims is None else [asdict(claim) for claim in claims],
        "slop": [{"phrase": phrase, "count": times} for phrase, times in slop.most_common()],
        "stages": [
            {
                "stage": each.name,
                "score": scores.get(each.name),
                "judged": len(each.assessments),
                "fault": each.fault,
            }
            for each in run.stages
        ],
        "drafter": run.crew.drafter.name,
        "editor": run.crew.editor.name,
        "judges": [judge.name for judge in run.crew.judges],
        "piece_cost_usd": total_cost(outcome.cost_usd for outcome in run.outcomes.values()),
    }


def describe(handover: Handover) -> str:
    """The hand-over as Markdown, which reads well enough in a terminal too."""
    single, judges = handover["best_draft"], handover["judges"]
    rows = [("Score", handover["score"], single["score"])]
    names = dict.fromkeys([*handover["criteria"], *single["criteria"]])
    rows += [(name, handover["criteria"].get(name), single["criteria"].get(name)) for name in names]
    stages = [
        (each["stage"], each["score"], each["fault"] or f"{each['judged']} of {len(judges)} judges")
        for each in handover["stages"]
    ]
    slop = [
        f"- {hit['phrase']}" + (f" ({hit['count']} times)" * (hit["count"] > 1)) for hit in handover["slop"]
    ]
    sections = [
        "# For your review",
        f"The piece is {handover['stage']}, the best-scoring stage: {handover['words']:,} words, "
        f"against a target of {handover['target_words']:,}. "
        f"It cost {dollars(handover['piece_cost_usd'])} in all. "
        f"Drafted by {handover['drafter']}, edited by {handover['editor']}, judged by {', '.join(judges)}.",
        "## Scores",
        _table(("", "Piece", f"Best single draft ({single['stage']})"), rows),
        "The judges that chose the piece also gave these scores, so a small lead may be luck.",
        "## Claims that the research does not support",
        _claims(handover["unsupported_claims"]),
        "## Slop that remains",
        "\n".join(slop) or "None of the listed phrases.",
        "## Stages",
        _table(("Stage", "Score", ""), stages),
    ]
    return "\n\n".join(sections)


def keep(run: RecipeRun, handover: Handover | None, folder: Path) -> Path | None:
    """Save the stages and the hand-over, in `folder` or else in the first `folder-N` that loses nothing."""
    texts = {f"stages/{stage.name}.md": stage.piece.text for stage in run.stages if stage.piece}
    if handover:
        texts |= {PIECE: handover["piece"], HANDOVER: describe(handover)}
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


def _scored(stage: Stage, review: Review) -> dict[str, Any]:
    criteria = {name: round(score, 6) for name, score in review.criteria.items()}
    return {"stage": stage.name, "score": review.score, "criteria": criteria}


def _claims(claims: list[dict[str, Any]] | None) -> str:
    if claims is None:
        return "The check failed, so the claims are unchecked. Run the command again, or check them yourself."
    lines = [
        " ".join(f'- "{c["quote"]}" {"" if c["verbatim"] else "(not word for word)"} {c["reason"]}'.split())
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
