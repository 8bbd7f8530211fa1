"""A workspace's side of rating and calibration: the drafts to show, and what its judges made of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from writebench_dagster.audit.calibration import calibrate, metric_key
from writebench_dagster.audit.inputs import OVERALL, HumanRatings, Scale, Score
from writebench_dagster.audit.sampling import Candidate
from writebench_dagster.audit.teaching import without
from writebench_dagster.errors import InputError
from writebench_dagster.records import Piece
from writebench_dagster.results.partitions import DraftPartition, judged_pieces
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.suites.personal import Personal
from writebench_dagster.text.wording import counted
from writebench_dagster.workspace.setup import SuiteSetup

RATINGS_FOLDER = "ratings"  # beside writebench.toml: people's work outlives anything in .writebench
_SCORE_SCALE = (0.0, 100.0)


def ratings_folder(setup: SuiteSetup) -> Path:
    return setup.suite.root / RATINGS_FOLDER / setup.name


class CurrentDrafts:
    """A suite's current drafts. Texts are read only when asked for."""

    def __init__(self, setup: SuiteSetup) -> None:
        snapshot = Snapshot(setup)
        self.setup = setup
        self.candidates: list[Candidate] = []
        self._places: dict[str, tuple[str, int]] = {}
        for (prompt, side), score in zip(snapshot.places, snapshot.pieces.score, strict=True):
            if model := snapshot.writers[snapshot.index[side.model_key]]:
                known = None if np.isnan(score) else float(score)
                self.candidates.append(Candidate(side.draft_id, model.name, prompt, known))
                self._places.setdefault(side.draft_id, (model.name, side.iteration))
        if not self.candidates:
            raise InputError(f"The {setup.name} suite has no drafts yet. Make some with `writebench run`.")

    def piece(self, draft: str) -> Piece | None:
        if draft not in self._places:
            return None
        name, iteration = self._places[draft]
        partition = DraftPartition(self.setup, self.setup.roster.writer_named(name), iteration)
        return next((piece for piece, _ in partition.pieces if piece.id == draft), None)

    def scores(self, drafts: Collection[str]) -> list[Score]:
        """Each judge's score for these drafts, whole and by criterion."""
        scores: dict[tuple[str, str, str], Score] = {}
        for name in sorted({self._places[draft][0] for draft in drafts if draft in self._places}):
            for judged in judged_pieces(self.setup, self.setup.roster.writer_named(name)):
                draft = judged.piece.id
                for judge, opinion in judged.assessments.items() if draft in drafts else ():
                    for metric, value in {**opinion.criteria, OVERALL: opinion.score}.items():
                        writer = self._places[draft][0]
                        scores.setdefault((draft, judge, metric), Score(draft, writer, judge, metric, value))
        return list(scores.values())


def calibrate_suite(setup: SuiteSetup, people: HumanRatings, earlier: Sequence[Score] = ()) -> dict[str, Any]:
    """Calibrate today's panel, and set it against the panel or rubric that was calibrated before it."""
    current = CurrentDrafts(setup)
    scores = current.scores(people.drafts)
    if not scores:
        raise InputError(
            f"The ratings and the {setup.name} suite's judgments have no drafts in common. Check --suite and "
            "the ids (`draft_id` in the drafts table); after a change of panel, `writebench run` first."
        )
    earlier = earlier or keep_scores(setup, scores, people)
    shown = _shown_to_judges(current, people)
    if not (held_out := without(people, shown)).drafts:
        raise InputError(
            "Every rating is of a draft that the judges are shown as an example, so none can test them. "
            "Rate other drafts with `writebench rate`."
        )
    result = calibrate(scores, held_out, _scales(setup), earlier)
    if shown:
        result["findings"].insert(
            0,
            f"Left out: {counted(len(shown), 'rated draft')} that the judges are shown as examples. "
            "Every figure is from ratings that they have not seen.",
        )
    prompts = {candidate.draft: candidate.prompt for candidate in current.candidates}
    differences = [row | {"prompt_id": prompts[row["draft"]]} for row in result["differences"]]
    return {"suite": setup.name, **result, "differences": differences, "example_drafts": len(shown)}


def _shown_to_judges(current: CurrentDrafts, people: HumanRatings) -> set[str]:
    suite = current.setup.suite
    if not isinstance(suite, Personal):
        return set()
    return {
        draft for draft in people.drafts if (piece := current.piece(draft)) and suite.is_scored_example(piece)
    }


def _scales(setup: SuiteSetup) -> Mapping[str, Scale]:
    suite = setup.suite
    if not isinstance(suite, JudgedSuite):
        return {}
    by_criterion = dict.fromkeys(suite.criteria, suite.criteria_range) if suite.criteria_range else {}
    return by_criterion | {OVERALL: _SCORE_SCALE}


def keep_scores(setup: SuiteSetup, scores: list[Score], people: HumanRatings) -> list[Score]:
    """Keep today's scores of the rated drafts, and return those kept under the last different panel."""
    if not scores:  # a new panel that has not run must not push out the last one's
        return []
    documents, panel = setup.store.documents, setup.fingerprints.panel + setup.fingerprints.scoring
    kept = documents.get("calibrations", setup.name, {"mark": panel, "now": [], "before": []})
    same = kept["mark"] == panel
    rated = {OVERALL, *(metric_key(rating.metric) for rating in people.scores)}
    now = {tuple(row[:4]): row for row in (kept["now"] if same else ())}
    now |= {astuple(s)[:4]: astuple(s) for s in scores if metric_key(s.metric) in rated}
    before = kept["before"] if same else kept["now"]
    documents.cache(
        "calibrations", {setup.name: {"mark": panel, "now": list(now.values()), "before": before}}
    )
    return [Score(*row) for row in before]
