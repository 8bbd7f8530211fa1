"""What the page is told and what it may save. No model's name or judge's score ever leaves here."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from writebench_dagster.audit.calibration import metric_key
from writebench_dagster.audit.inputs import OVERALL
from writebench_dagster.audit.sampling import Candidate, sides, spread_order, spread_pairs
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.readers.ratings import COMMENT, rater_key, read_human_ratings
from writebench_dagster.readers.tabular import unguarded
from writebench_dagster.records import Piece, fingerprint
from writebench_dagster.report.highlight import paragraphs
from writebench_dagster.report.rating_page.sheets import Cells, Sheet, rater_name
from writebench_dagster.text.counting import word_count
from writebench_dagster.text.display import printable

SCALE = range(1, 6)
WINNERS = {"a": 1.0, "b": 0.0, "tie": 0.5}
_OVERALL_LINE = "All things considered, how good is it as an answer to the prompt?"
_LONGEST_LIST = 10  # a suite with more criteria starts with the first few, or a draft would take too long
_FIRST_FEW = 5
_QUEUE = 1000
_DRAFT_ID = re.compile("[0-9a-f]{20}")


def chosen_metrics(criteria: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """The metrics to ask about, each with its line of guidance."""
    every = {OVERALL: _OVERALL_LINE}
    # A criterion called Overall is stored as the built-in metric is, so the two share one row.
    every |= {OVERALL if metric_key(name) == OVERALL else name: line for name, line in criteria.items()}
    if "all" in names or (not names and len(criteria) <= _LONGEST_LIST):
        return every
    by_key = {metric_key(name): name for name in every}
    for name in names:
        if metric_key(name) not in by_key:
            raise InputError(f"This suite has no metric called {name!r}. {nearest(name, every)}")
    wanted = [by_key[metric_key(name)] for name in names] or [*every][: 1 + _FIRST_FEW]
    return {name: every[name] for name in wanted}


class Desk:
    def __init__(
        self,
        suite: str,
        candidates: Sequence[Candidate],
        piece: Callable[[str], Piece | None],
        asked: Callable[[Piece], str],
        metrics: Mapping[str, str],
        folder: Path,
        *,
        flaws: Collection[str] = (),
        background: Mapping[str, str] | None = None,
        passages: Callable[[Piece], Sequence[str]] = lambda piece: [piece.text],
    ) -> None:
        self.id = fingerprint(str(folder.resolve()))
        self._flaws, self._background, self._passages = flaws, background or {}, passages
        self.suite, self.metrics, self.folder = suite, metrics, folder
        self._piece, self._asked = piece, asked
        self._drafts = dict.fromkeys(candidate.draft for candidate in spread_order(candidates))
        self._pairs = [(first.draft, second.draft) for first, second in spread_pairs(candidates)]

    def about(self) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "desk": self.id,
            "metrics": [
                {"name": name, "line": line, "is_flaw": name in self._flaws}
                for name, line in self.metrics.items()
            ],
            "background": [
                {"title": title, "paragraphs": _styled(text)} for title, text in self._background.items()
            ],
        }

    def session(self, typed_name: str) -> dict[str, Any]:
        """A rater's queues: their own work, then what others rated, so that raters overlap, then the rest."""
        rater = rater_name(typed_name)
        me = rater_key(rater)
        everyone = read_human_ratings([self.folder] if self.folder.is_dir() else [])
        names = {metric_key(name): name for name in self.metrics}
        given: dict[str, dict[str, float]] = {}
        for rating in everyone.scores:
            if rater_key(rating.rater) == me and (name := names.get(metric_key(rating.metric))):
                given.setdefault(rating.draft, {})[name] = rating.score
        drafts = dict.fromkeys([*given, *(rating.draft for rating in everyone.scores), *self._drafts])
        outcomes = {(c.draft_a, c.draft_b): c.outcome for c in everyone.choices if rater_key(c.rater) == me}
        rated = ((choice.draft_a, choice.draft_b) for choice in everyone.choices)
        pairs = dict.fromkeys([*outcomes, *rated, *((min(pair), max(pair)) for pair in self._pairs)])
        return {
            "rater": rater,
            "comments": self._comments(rater),
            "scores": [
                {"drafts": [draft], "given": given.get(draft, {})}
                for draft in [draft for draft in drafts if draft in self._drafts][: len(given) + _QUEUE]
            ],
            "pairs": [
                _pair_item(a, b, outcomes.get((a, b)), rater)
                for a, b in [*pairs][: len(outcomes) + _QUEUE]
                if a in self._drafts and b in self._drafts
            ],
        }

    def _comments(self, rater: str) -> dict[str, str]:
        """A rater's comments, by the id of the draft, or by a pair's two ids in order."""
        sheets = {Sheet.of_scores: ["draft"], Sheet.of_pairs: ["draft_a", "draft_b"]}
        return {
            ",".join(sorted(row[column] for column in columns)): unguarded(row[COMMENT])
            for open_sheet, columns in sheets.items()
            for sheet in [open_sheet(self.folder, rater)]
            for row in sheet.rows()
            if sheet.is_own(row) and row.get(COMMENT)
        }

    def draft(self, draft: str) -> dict[str, Any]:
        piece = self._piece(draft)
        if piece is None:
            raise InputError("This draft has been replaced since the page was started. Skip it.")
        return {
            "prompt": _styled(self._asked(piece)),
            "words": word_count(piece.text),
            "parts": list(map(_styled, self._passages(piece))),
        }

    def save(self, rating: Any) -> None:
        """Store one answer or comment from the page. A null score or winner takes an answer back."""
        match rating:
            case {
                "rater": str(name),
                "drafts": [str(draft)],
                "metric": str(metric),
                "score": int() | None as score,
            } if self._takes(rating) and (score is None or score in SCALE):
                self._put_score(name, draft, metric, {"score": f"{score:d}" if score else ""})
            case {"rater": str(name), "drafts": [str(draft)], "comment": str(text)} if self._takes(rating):
                self._put_score(name, draft, OVERALL, {COMMENT: _cell(text)})
            case {"rater": str(name), "drafts": [str(a), str(b)], "winner": str() | None as winner} if (
                self._takes(rating) and winner in (*WINNERS, None)
            ):
                self._put_choice(name, a, b, {"draft_a": a, "draft_b": b, "winner": winner or ""})
            case {"rater": str(name), "drafts": [str(a), str(b)], "comment": str(text)} if self._takes(
                rating
            ):
                self._put_choice(name, a, b, {COMMENT: _cell(text)})
            case _:
                raise UnknownRating("That rating is not for a draft and a metric on this page. Reload it.")

    def _takes(self, rating: Mapping[str, Any]) -> bool:
        """Say whether a rating belongs here. One that waited may be of a draft or a metric that has gone."""
        drafts, metric = rating["drafts"], rating.get("metric", OVERALL)
        has_waited = rating.get("desk") == self.id
        return (
            len(set(drafts)) == len(drafts)
            and all(draft in self._drafts or (has_waited and _DRAFT_ID.fullmatch(draft)) for draft in drafts)
            and (metric in (OVERALL, *self.metrics) or (has_waited and metric == _cell(str(metric)) != ""))
        )

    def _put_score(self, name: str, draft: str, metric: str, answer: Cells) -> None:
        sheet = Sheet.of_scores(self.folder, rater_name(name))
        scale = {"scale_min": str(SCALE[0]), "scale_max": str(SCALE[-1])} if "score" in answer else {}
        sheet.put(
            {"draft": draft, "metric": metric},
            answer | scale,
            lambda row: row["draft"] == draft and metric_key(row["metric"]) == metric_key(metric),
        )

    def _put_choice(self, name: str, a: str, b: str, answer: Cells) -> None:
        Sheet.of_pairs(self.folder, rater_name(name)).put(
            {"draft_a": a, "draft_b": b}, answer, lambda row: {row["draft_a"], row["draft_b"]} == {a, b}
        )


class UnknownRating(InputError):
    """A request that is no rating of this desk's."""


def _cell(text: str) -> str:
    return printable(text).encode(errors="replace").decode().strip()


def _styled(text: str) -> list[list[tuple[str, str]]]:
    """Cut a text into paragraphs of runs, each with its CSS classes."""
    return [[(run.text, run.style) for run in runs] for runs in paragraphs(text, [])]


def _pair_item(a: str, b: str, outcome: float | None, rater: str) -> dict[str, Any]:
    left, right = sides(a, b, rater.casefold())
    share = outcome if outcome is None or left == a else 1 - outcome
    winner = next((side for side, value in WINNERS.items() if value == share), None)
    return {"drafts": [left, right], "winner": winner}
