"""How a board differs from the one before it, and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from writebench_dagster.store.board_records import ERASED, Board, BoardRow, Changes, Move
from writebench_dagster.text.wording import listed

Staying = Sequence[tuple[BoardRow, BoardRow]]  # each model's row before and after
_COUNTS = ("drafts", "judged", "pairs_judged", "empty", "refused")
_FIGURES = ("rank", "elo", "elo_norm", "score")


def changes_since(last: Board | None, board: Board) -> Changes:
    """Compare two boards. With no reason, they differ in nothing that a reader would call a result."""
    spend = max(round(board.spent_usd - (last.spent_usd if last else 0), 6), 0.0) + 0.0
    if last is None:
        return Changes(new=[row.model for row in board.rows], spend_usd=spend, reasons=["the first board"])
    staying = _staying(last, board)
    gains = {
        now.model: now.elo - was.elo for was, now in staying if was.elo is not None and now.elo is not None
    }
    # Elo is centred on whoever is on the board, so a newcomer shifts everyone: take that out.
    shift = fmean(gains.values()) if gains else 0.0
    moves = [
        Move(now.model, was.rank, now.rank, round(gains[now.model] - shift, 1) + 0.0)
        for was, now in staying
        if now.model in gains
    ]
    stayed, stay = {was.model for was, _ in staying}, {now.model for _, now in staying}
    changes = Changes(
        since=last.number,
        new=[row.model for row in board.rows if row.model not in stay],
        removed=[row.model for row in last.rows if row.model not in stayed],
        moves=[move for move in moves if move.from_rank != move.to_rank or abs(move.elo) >= 1],
        panel_changed=last.panel_fingerprint != board.panel_fingerprint,
        spend_usd=spend,
        changed=[now.model for was, now in staying if _differ(was, now, (*_COUNTS, "score", "length"))],
    )
    reasons = list(_causes(last, board, changes, staying))
    if not reasons and (changes.changed or any(_differ(*rows, _FIGURES) for rows in staying)):
        reasons = ["results were made again" if spend else "the stored results were scored again"]
    return replace(changes, reasons=reasons)


def with_reasons(boards: Sequence[Board]) -> Iterator[Board]:
    """Give earlier formats' boards their reasons, and leave out those that changed and spent nothing."""
    for last, board in zip([None, *boards], boards, strict=False):
        if board.changes.reasons:
            yield board
        elif (changes := changes_since(last, board)).reasons or changes.spend_usd:
            yield replace(board, changes=changes)


def described(changes: Changes) -> str:
    """Put the reasons and the models that they concern in one line."""
    moved = [f"{m.model} {m.from_rank}→{m.to_rank}" for m in changes.moves if m.from_rank != m.to_rank]
    named = {"new": changes.new, "removed": changes.removed, "changed": changes.changed, "moved": moved}
    lists = (f"{what}: {listed(names)}" for what, names in named.items() if names)
    return "; ".join([*changes.reasons, *lists])


def _staying(last: Board, board: Board) -> Staying:
    """Match rows by their models' keys, and then by name: a model may have been renamed, or edited."""
    by_key: Mapping[str, BoardRow] = {last.models[row.model].key: row for row in last.rows}
    keys = {model.key for model in board.models.values()}
    by_name = {row.model: row for key, row in by_key.items() if key not in keys}
    found = ((by_key.get(board.models[row.model].key) or by_name.get(row.model), row) for row in board.rows)
    return [(was, now) for was, now in found if was]


def _causes(last: Board, board: Board, changes: Changes, staying: Staying) -> Iterator[str]:
    prompts = {last.prompts_fingerprint, board.prompts_fingerprint} - {""}
    is_edited = [last.models[was.model].key != board.models[now.model].key for was, now in staying]
    asked_otherwise = {
        "the panel or the rubric changed": changes.panel_changed,
        "the prompts changed": len(prompts) > 1 or last.prompts != board.prompts,
        "the number of iterations changed": last.iterations != board.iterations,
    }
    others = {
        "models were added": changes.new,
        "models left": changes.removed,
        "models were renamed": any(was.model != now.model for was, now in staying),
        "a model's settings changed": any(is_edited),
        "more results came in": not any(asked_otherwise.values())
        and any(now.get(count) > was.get(count) for was, now in staying for count in _COUNTS),
        "a model was forgotten": ERASED in last.notes,
    }
    return (reason for reason, applies in (asked_otherwise | others).items() if applies)


def _differ(was: BoardRow, now: BoardRow, columns: Sequence[str]) -> bool:
    return any(was.get(column) != now.get(column) for column in columns)
