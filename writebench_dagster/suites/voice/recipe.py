"""The requests of ToneBench's recipe: merge the drafts, rewrite from a review, check and mend the claims."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.judging.json_replies import json_values
from writebench_dagster.judging.template import defuse, fill
from writebench_dagster.records import Answer, Message, Piece, Prompt
from writebench_dagster.suites.recipe import Brief, Edit, Review, UnsupportedClaim
from writebench_dagster.suites.rules import Rules
from writebench_dagster.suites.voice.briefing import Briefing
from writebench_dagster.suites.voice.levels import is_quoted
from writebench_dagster.suites.voice.tasks import Task, parse_task, tidy
from writebench_dagster.suites.voice.templates import is_earlier_data, template
from writebench_dagster.text.language import is_english
from writebench_dagster.text.slop import SlopLists, find_slop

_MOST_TITLES = 5
_LOW_LEVELS = ("1", "2", "3")  # whose reasons name a fault; the others' are mostly praise


@dataclass(frozen=True)
class VoiceRecipe:
    briefing: Briefing
    slop_lists: SlopLists
    prompt_for: Callable[[Task], Prompt]
    rules: Rules

    @property
    def wording(self) -> Sequence[str]:
        names = ("merge", "candidate", "rewrite", *([] if self.is_earlier else ["change"]))
        return [template(self.briefing.files, name) for name in names]

    @property
    def is_earlier(self) -> bool:
        return is_earlier_data(self.briefing.files)

    def prompt(self, brief: Brief) -> Prompt:
        asked = template(self.briefing.files, "no-brief") if brief.text is None else brief.text
        task = parse_task(brief.name, asked, brief.source, str(brief.words) if brief.words else None)
        for source, text in brief.research.items():
            if not (facts := tidy(text)):
                raise InputError(f"{source} is empty. Put the research in it, or leave it out.")
            task = task.with_research(facts)
        return self.prompt_for(task)

    def merge(self, drafts: Sequence[Review]) -> Message:
        form = template(self.briefing.files, "candidate")
        candidates = [
            fill(
                form,
                {
                    "draft": defuse(form, review.piece.text),
                    "score": f"{review.score:.0f}",
                    "marks": ", ".join(f"{name} {score:.0f}" for name, score in review.criteria.items()),
                },
            )
            for review in drafts
        ]
        return self.briefing.message("merge", drafts[0].piece.prompt, drafts="\n\n".join(candidates))

    def rewrite(self, review: Review) -> Message:
        text, lines = review.piece.text, []
        for name, score in sorted(review.criteria.items(), key=lambda item: item[1]):
            lines.append(f"{name}: {score:.0f}/100")
            notes = [judge[name] for judge in review.notes if name in judge]
            sound = (note for note in notes if "quote" in note and "caught" not in note)
            lines += filter(None, map(self._remark, sound))
        hits = find_slop(text, self.slop_lists) if self.seeks_slop(review.piece) else []
        slop = dict.fromkeys(hit.phrase for hit in hits)
        return self.briefing.message(
            "rewrite",
            review.piece.prompt,
            draft=text,
            review="\n".join(lines),
            slop=json.dumps(list(slop), ensure_ascii=False),
            word_count=str(self.words(review.piece)),
        )

    def _remark(self, note: Mapping[str, str]) -> str:
        if self.is_earlier:
            return f'- "{note["quote"]}" {note["reason"]}'
        change = note.get("change", "").strip() or (note["reason"] if note["level"] in _LOW_LEVELS else "")
        return change and self._change(note["quote"], change)

    def _change(self, quote: str, change: str) -> str:
        return fill(template(self.briefing.files, "change"), {"quote": quote.strip(), "change": change})

    def check_claims(self, piece: Piece) -> Message:
        return self.briefing.message("claims", piece.prompt, draft=piece.text)

    def read_claims(self, piece: Piece, answer: Answer) -> list[UnsupportedClaim]:
        found = _own_value("unsupported", piece, answer, "the fact check")
        if not isinstance(found, list):
            raise Unreadable("the fact check holds no list of claims")
        entries = [{"quote": entry} if isinstance(entry, str) else entry for entry in found]
        if not all(isinstance(entry, dict) and isinstance(entry.get("quote"), str) for entry in entries):
            raise Unreadable("the fact check lists a claim without quoting it")
        # A misquoted claim is kept and marked: a false alarm costs the author less than a missed invention.
        return [
            UnsupportedClaim(
                entry["quote"], str(entry.get("reason") or ""), is_quoted(entry["quote"], piece.text)
            )
            for entry in entries
        ]

    def mend(self, piece: Piece, claims: Sequence[UnsupportedClaim]) -> Message:
        listed = "\n".join(self._change(claim.quote, claim.reason) for claim in claims)
        return self.briefing.message("mend", piece.prompt, draft=piece.text, claims=listed)

    def titles(self, piece: Piece) -> Message:
        # Only of the sample, since the other past pieces are sent to no one.
        past = re.findall(r"^<past_piece>\n# (.+)", self.briefing.shared["examples"], re.M)
        return self.briefing.message("titles", piece.prompt, draft=piece.text, past_titles="\n".join(past))

    def read_titles(self, piece: Piece, answer: Answer) -> list[str]:
        found = _own_value("titles", piece, answer, "the list of titles")
        texts = (
            [" ".join(each.split()) for each in found if isinstance(each, str)]
            if isinstance(found, list)
            else []
        )
        if not any(texts):
            raise Unreadable("the reply holds no list of titles")
        return list(dict.fromkeys(filter(None, texts)))[:_MOST_TITLES]

    def revise(self, prompt: Prompt, edit: Edit) -> Message:
        length = fill(template(self.briefing.files, "revise-length"), {"words": str(edit.words)})
        note = f"{edit.note}\n{length}" if edit.words else edit.note
        words = str(self.rules.word_count(edit.text))
        return self.briefing.message("revise", prompt, draft=edit.text, note=note, word_count=words)

    def vouched(self, prompt: Prompt, edit: Edit) -> Prompt:
        own = fill(template(self.briefing.files, "own-words"), {"draft": edit.text, "note": edit.note})
        research = f"{prompt.details['research']}\n\n{own}".strip()
        words = edit.words or self.rules.word_count(edit.text)
        return replace(prompt, details={**prompt.details, "research": research, "words": words})

    def target(self, prompt: Prompt) -> int:
        return prompt.details["words"]

    def words(self, piece: Piece) -> int:
        return self.rules.word_count(piece.text)

    def seeks_slop(self, piece: Piece) -> bool:
        return not self.rules.knows_languages or is_english(piece.text)


def _own_value(key: str, piece: Piece, answer: Answer, what: str) -> Any:
    """Look in the reply's last object, passing over any that it copied from the piece."""
    if answer.refused or answer.cut_off:
        raise Unreadable(f"{what} was refused or cut off")
    forged = json_values(piece.text)
    own = [value for value in json_values(answer.text) if isinstance(value, dict) and value not in forged]
    return own[-1].get(key) if own else None
