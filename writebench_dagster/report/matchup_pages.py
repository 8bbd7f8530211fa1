"""The judges' verdicts on pairs: a page for each two models, and a list for each model's drafts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from writebench_dagster.judging.json_replies import json_values
from writebench_dagster.judging.pairwise import FIRST, SECOND
from writebench_dagster.records import fingerprint
from writebench_dagster.report.draft_pages import draft_slug, shown_passages
from writebench_dagster.report.folder import SiteFolder
from writebench_dagster.report.pages import design_fingerprint, render
from writebench_dagster.report.view import Entrant, SuiteView
from writebench_dagster.results.pair_log import Side
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.results.snapshot import LivePair
from writebench_dagster.store.rows import MatchupRow

_LABEL = re.compile(f"{FIRST}|{SECOND}")


class ShownMatchup(NamedTuple):
    number: int
    prompt_id: str
    sides: list[tuple[Entrant, str]]  # as the judge saw them, each with its draft's slug
    judge: str | None  # None until one is asked
    first_share: float | None
    margins: Mapping[str, int]
    words: str


class ListedMatchup(NamedTuple):
    opponent: Entrant
    share: float | None
    page: str


def pair_page(owner: str, opponent: str) -> str:
    return f"matchups/{owner}/{opponent}.html"


def write_matchups(folder: SiteFolder, view: SuiteView) -> None:
    """A model's pairs are with earlier models, so a newcomer leaves these pages be."""
    snapshot, drafts = view.snapshot, _ShownDrafts(view)
    for owner, by_opponent in view.pairs.items():
        models = [view.by_key[key] for key in (owner, *by_opponent)]
        shown = [(each.name, snapshot.summaries[each.key].scores.fingerprint) for each in models]
        verdicts = (snapshot.summaries[owner].matchups.fingerprint, list(by_opponent.values()))
        batch = fingerprint(design_fingerprint(), view.name, view.privacy.fingerprint, shown, verdicts)[:16]
        if folder.keep(batch):
            continue
        rows = {live.number: snapshot.named(row, live) for live, row in snapshot.matchup_rows(owner)}
        for opponent, pairs in by_opponent.items():
            matchups = [_shown(view, live, rows.get(live.number), drafts) for live in pairs]
            path = f"{view.name}/{pair_page(owner, opponent)}"
            both = [view.by_key[owner], view.by_key[opponent]]
            page = render("matchups.html", path, suite=view, models=both, matchups=matchups)
            folder.write(path, page, batch)


def matchups_by_draft(view: SuiteView) -> dict[str, dict[str, list[ListedMatchup]]]:
    """List every matchup under both of its drafts, by model key and slug."""
    found: dict[str, dict[str, list[ListedMatchup]]] = defaultdict(lambda: defaultdict(list))
    for owner, by_opponent in view.pairs.items():
        for opponent, pairs in by_opponent.items():
            for live in pairs:
                pair, share = live.pair, _first_share(live)
                page = f"{pair_page(owner, opponent)}#m{live.number}"
                rest = None if share is None else 1 - share
                for own, other, won in ((pair.first, pair.second, share), (pair.second, pair.first, rest)):
                    listed = ListedMatchup(view.by_key[other.model_key], won, page)
                    found[own.model_key][draft_slug(pair.prompt_id, own.iteration)].append(listed)
    return found


class _ShownDrafts:
    """Drafts as the site shows them, which a judge's words may quote. They are read only to screen those."""

    def __init__(self, view: SuiteView) -> None:
        self._view = view
        self._read: dict[tuple[str, int], dict[str, list[str]]] = {}

    def of(self, prompt_id: str, side: Side) -> list[str]:
        view, place = self._view, (side.model_key, side.iteration)
        model = view.by_key[side.model_key].model
        if not (model and view.privacy.withholds):
            return []
        if place not in self._read:
            pieces = DraftPartition(view.setup, model, side.iteration).answers
            self._read[place] = {piece.prompt.id: shown_passages(view, model, piece) for piece in pieces}
        return self._read[place].get(prompt_id, [])


def _first_share(live: LivePair) -> float | None:
    return live.verdict.first_share if live.verdict and live.verdict.status == "ok" else None


def _shown(view: SuiteView, live: LivePair, row: MatchupRow | None, drafts: _ShownDrafts) -> ShownMatchup:
    prompt_id = live.pair.prompt_id
    sides = (live.pair.first, live.pair.second)
    share, said = _first_share(live), ""
    if row:
        said = (
            _reasoning(row.reply) if share is not None else "\n\n".join(filter(None, [row.error, row.reply]))
        )
    said = view.privacy.remark(
        said, prompt_id, [text for side in sides for text in drafts.of(prompt_id, side)]
    )
    return ShownMatchup(
        live.number,
        prompt_id,
        [(view.by_key[side.model_key], draft_slug(prompt_id, side.iteration)) for side in sides],
        row.judge if row else None,
        share,
        json.loads(row.margins or "{}") if row else {},
        _LABEL.sub(lambda label: "A" if label[0] == FIRST else "B", said),
    )


def _reasoning(reply: str) -> str:
    """Take the JSON's syntax and its bare verdicts from a reply. Anything else is kept whole."""
    if not re.fullmatch(r"\s*(?:```\w*\s*)?\{.*\}[\s`]*", reply, re.S):
        return reply
    return "\n\n".join(text for value in json_values(reply) for text in _prose(value))


def _prose(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        if _LABEL.sub("", value).strip("+ ").lower() not in ("", "tie"):
            yield value
    elif isinstance(value, dict | list) and depth < 5:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _prose(item, depth + 1)
