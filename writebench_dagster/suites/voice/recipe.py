"""The requests of ToneBench's recipe: merge the drafts, rewrite from a review, check the claims."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.judging.json_replies import json_values
from writebench_dagster.judging.template import defuse, fill
from writebench_dagster.records import Answer, Message, Piece, Prompt
from writebench_dagster.suites.recipe import Brief, Review, UnsupportedClaim
from writebench_dagster.suites.rules import Rules
from writebench_dagster.suites.voice.briefing import Briefing, template
from writebench_dagster.suites.voice.levels import is_quoted
from writebench_dagster.suites.voice.tasks import Task, parse_task, tidy
from writebench_dagster.text.language import is_english
from writebench_dagster.text.slop import SlopLists, find_slop


@dataclass(frozen=True)
class VoiceRecipe:
    briefing: Briefing
    slop_lists: SlopLists
    prompt_for: Callable[[Task], Prompt]
    rules: Rules

    @property
    def wording(self) -> Sequence[str]:
        return [template(self.briefing.files, name) for name in ("merge", "candidate", "rewrite")]

    def prompt(self, brief: Brief) -> Prompt:
        task = parse_task(brief.name, brief.text, brief.source, str(brief.words) if brief.words else None)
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
            lines += [f'- "{n["quote"]}" {n["reason"]}' for n in notes if "quote" in n and "caught" not in n]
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

    def check_claims(self, piece: Piece) -> Message:
        return self.briefing.message("claims", piece.prompt, draft=piece.text)

    def read_claims(self, piece: Piece, answer: Answer) -> list[UnsupportedClaim]:
        if answer.refused or answer.cut_off:
            raise Unreadable("the fact check was refused or cut off")
        forged = json_values(piece.text)
        own = [value for value in json_values(answer.text) if isinstance(value, dict) and value not in forged]
        found = own[-1].get("unsupported") if own else None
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

    def target(self, prompt: Prompt) -> int:
        return prompt.details["words"]

    def words(self, piece: Piece) -> int:
        return self.rules.word_count(piece.text)

    def seeks_slop(self, piece: Piece) -> bool:
        return not self.rules.knows_languages or is_english(piece.text)
