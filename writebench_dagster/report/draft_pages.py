"""A page for each of a model's drafts. They name no other model and no rank, so a newcomer leaves them be."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypedDict

import numpy as np

from writebench_dagster.models.judges import CODE, panel_scores
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import Assessment, JudgedPiece, Judgment, Piece, fingerprint
from writebench_dagster.report.folder import SiteFolder
from writebench_dagster.report.highlight import paragraphs
from writebench_dagster.report.pages import design_fingerprint, render
from writebench_dagster.report.view import Entrant, SuiteView
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition, judgment_of
from writebench_dagster.store.rows import DraftRow
from writebench_dagster.suites.base import WITHHELD
from writebench_dagster.suites.broken import FLOOR, broken_flags
from writebench_dagster.text.counting import word_count
from writebench_dagster.text.language import in_english, is_english
from writebench_dagster.text.repetition import repeated_phrases
from writebench_dagster.text.slop import Hit, find_slop, slop_score
from writebench_dagster.workspace.setup import SuiteSetup

_PHRASES = 16
_WHY_NO_DRAFT = {"refused": "refused", "empty": "empty", "absent": "no draft", None: "not written yet"}


class DraftIndex(TypedDict):
    """What a model's own page needs of its texts. It is cached as JSON."""

    fingerprint: str
    drafts: list[dict[str, Any]]
    phrases: Sequence[tuple[str, int]]
    slop: Sequence[tuple[str, int]]


class JudgeReply(NamedTuple):
    part: str
    judgment: Judgment | None
    text: str | None
    error: str | None


class JudgeSection(NamedTuple):
    judge: str
    assessment: Assessment | None
    replies: list[JudgeReply]
    limits: str | None


@dataclass(frozen=True)
class Draft:
    judged: JudgedPiece
    row: DraftRow
    opinions: list[JudgeSection]
    score: float | None  # of the judges that scored it


def draft_slug(prompt_id: str, iteration: int) -> str:
    """Safe in a path and a link, and distinct where a file system ignores case."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", prompt_id):
        prompt_id = f"{re.sub(r'[^a-z0-9]+', '-', prompt_id.lower())[:30]}_{fingerprint(prompt_id)[:8]}"
    return f"{prompt_id}-{iteration}"


def write_drafts(folder: SiteFolder, view: SuiteView, entrant: Entrant, model: Writer) -> DraftIndex:
    """Write the pages, unless those in the folder were made from the same results."""
    documents, collection = view.setup.store.documents, f"report/{view.name}"
    results = view.snapshot.summaries[model.key].scores.fingerprint
    shown = (
        view.name,
        entrant.name,
        results,
        view.new_panel_label,
        view.shows_pairs,
        view.privacy.fingerprint,
    )
    batch = fingerprint(design_fingerprint(), *shown)[:16]
    index = documents.get(collection, model.key, {})
    if index.get("fingerprint") != batch or not folder.keep(batch):
        index = _write_pages(folder, view, entrant, model, batch)
        documents.cache(collection, {model.key: index})
    return index


def _write_pages(
    folder: SiteFolder, view: SuiteView, entrant: Entrant, model: Writer, batch: str
) -> DraftIndex:
    setup, privacy = view.setup, view.privacy
    drafts, statuses = read_drafts(setup, model)
    places = [(prompt_id, i) for prompt_id in setup.prompts for i in setup.iterations]
    slugs = [None, *(draft_slug(*place) for place in places if place in drafts), None]
    listing: dict[tuple[str, int], dict[str, Any]] = {}
    slop: Counter[str] = Counter()
    texts: dict[str, list[str]] = defaultdict(list)
    for number, place in enumerate((place for place in places if place in drafts), 1):
        draft = drafts[place]
        piece = draft.judged.piece
        prompt = privacy.prompts[piece.prompt.id]
        passages = shown_passages(view, model, piece)
        english = is_english(piece.text)
        hits = [find_slop(passage, setup.suite.slop_lists) if english else [] for passage in passages]
        slop.update(hit.phrase for found in hits for hit in found if hit.kind != "contrast")
        texts[piece.prompt.id] += in_english(["\n\n".join(passages).replace(WITHHELD, "")])
        listing[place] = _listed(setup, draft)
        path = f"{view.name}/drafts/{model.key}/{slugs[number]}.html"
        page = render(
            "draft.html",
            path,
            suite=view,
            entrant=entrant,
            draft=_screened(view, draft, passages),
            title=view.titles[prompt.id],
            asked=prompt.seeded(piece.iteration) if privacy.withholds else draft.row.prompt,
            facts=listing[place],
            slugs=slugs[number - 1 : number + 2],
            **_reading(setup, draft, passages, hits),
        )
        folder.write(path, page, batch)
    return {
        "fingerprint": batch,
        "drafts": [
            {"slug": draft_slug(*place), "prompt_id": place[0], "iteration": place[1]}
            | listing.get(place, {"missing": _WHY_NO_DRAFT.get(statuses[place], "the call failed")})
            for place in places
        ],
        "phrases": repeated_phrases(texts, _PHRASES),
        "slop": slop.most_common(_PHRASES),
    }


def shown_passages(view: SuiteView, model: Writer, piece: Piece) -> list[str]:
    return [view.privacy.draft(model, piece, passage) for passage in view.setup.suite.passages(piece)]


def _screened(view: SuiteView, draft: Draft, passages: Sequence[str]) -> Draft:
    """Give the draft with only those of the judges' words that may be shown."""

    def said(text: str | None) -> str:
        return view.privacy.remark(text or "", draft.judged.piece.prompt.id, passages)

    def screened(reply: JudgeReply) -> JudgeReply:
        if judgment := reply.judgment:
            notes = {
                name: {key: said(text) if key in ("quote", "reason") else text for key, text in note.items()}
                for name, note in judgment.notes.items()
            }
            judgment = replace(judgment, notes=notes)
        return JudgeReply(reply.part, judgment, said(reply.text), said(reply.error))

    opinions = [each._replace(replies=list(map(screened, each.replies))) for each in draft.opinions]
    return replace(draft, opinions=opinions)


def read_drafts(
    setup: SuiteSetup, model: Writer
) -> tuple[dict[tuple[str, int], Draft], dict[tuple[str, int], Any]]:
    """By prompt id and iteration: the drafts, and the status of every row that there should be."""
    drafts, statuses = {}, {}
    for iteration in setup.iterations:
        written = DraftPartition(setup, model, iteration)
        for prompt, row in zip(written.wanted.values(), written.rows, strict=True):
            statuses[prompt.id, iteration] = row.status if row else None
        judgments, replies = JudgmentPartition(written), defaultdict(list)
        for wanted, answer in zip(judgments.wanted.values(), judgments.rows, strict=True):
            if answer:
                judgment = judgment_of(answer) if answer.status == "ok" else None
                reply = JudgeReply(wanted.part, judgment, answer.reply, None if judgment else answer.error)
                replies[wanted.piece.prompt.id, wanted.judge.name].append(reply)
        for judged, (piece, row) in zip(judgments.judged, judgments.drafts, strict=True):
            opinions = [
                JudgeSection(
                    judge.name,
                    judged.assessments.get(judge.name),
                    replies[piece.prompt.id, judge.name],
                    judge.limits,
                )
                for judge in setup.roster.panel
            ] or [JudgeSection(CODE, judged.assessments.get(CODE), [], None)]
            scores = [assessment.score for assessment in judged.assessments.values()]
            score = float(panel_scores(setup.suite, np.array([scores]))[0]) if scores else None
            if piece.prompt.id in written.unanswered:
                opinions, score = [], FLOOR if setup.suite.floors_unanswered else None
            drafts[piece.prompt.id, iteration] = Draft(judged, row, opinions, score)
    return drafts, statuses


def _listed(setup: SuiteSetup, draft: Draft) -> dict[str, Any]:
    text, assessments = draft.judged.piece.text, draft.judged.assessments
    flags = ["cut off", *draft.row.flags] if draft.row.status == "cut_off" else list(draft.row.flags)
    flags += broken_flags(setup.suite, draft.judged.piece)
    flags += [flag for assessment in assessments.values() for flag in assessment.flags]
    if 0 < len(assessments) < len(setup.roster.panel):
        flags.append(f"{len(assessments)} of {len(setup.roster.panel)} judges")
    failed = setup.suite.failed_checks(draft.judged.piece)
    return {
        "missing": None,
        "score": draft.score,
        "words": word_count(text),
        "slop": slop_score(in_english([text]), setup.suite.slop_lists),
        "flags": [*dict.fromkeys(flag.replace("_", " ") for flag in flags), *failed],
    }


def _reading(
    setup: SuiteSetup, draft: Draft, passages: Sequence[str], hits: Sequence[list[Hit]]
) -> dict[str, Any]:
    piece, assessments = draft.judged.piece, draft.judged.assessments.values()
    given = dict.fromkeys(name for assessment in assessments for name in assessment.criteria)
    return {
        "passages": list(map(paragraphs, passages, hits)),
        "earlier_turns": [part for part in piece.parts if part and part not in setup.suite.passages(piece)],
        "criteria": [name for name in dict.fromkeys([*setup.criteria, *given]) if name in given],
        "values": list(dict.fromkeys(name for assessment in assessments for name in assessment.values)),
    }
