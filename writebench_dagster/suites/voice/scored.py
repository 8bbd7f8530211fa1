"""Scored examples: drafts that the author has rated, as files of the voice folder and as judges see them."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from writebench_dagster.judging.template import defuse, fill, request
from writebench_dagster.records import Piece
from writebench_dagster.suites.personal import RatedDraft, RatedPair
from writebench_dagster.suites.voice.examples import start_of
from writebench_dagster.suites.voice.rubric import LENGTH
from writebench_dagster.suites.voice.tasks import tidy
from writebench_dagster.suites.voice.templates import template
from writebench_dagster.text.overlap import is_copied

# Every judge's call carries them all, so they are few, and long drafts are cut.
MOST_DRAFTS, MOST_PAIRS = 6, 3
_CHARACTERS = 4000


def shown_to_judges(files: Mapping[str, str], texts: Iterable[str]) -> str:
    around = "\n".join(template(files, name) for name in ("judge", "typed-judge", "scored"))
    ratings = (
        request(template(files, "rating"), {}, {"text": defuse(around, text)}).content for text in texts
    )
    return fill(template(files, "scored"), {"ratings": "\n\n".join(ratings)})


def holds(examples: Iterable[str], piece: Piece) -> bool:
    """Go by the text, since a person may rename or edit the files."""
    start = start_of(tidy(piece.text), _CHARACTERS)
    return any(is_copied(start, text) for text in examples)


def new_examples(
    files: Mapping[str, str],
    present: Collection[str],
    drafts: Sequence[RatedDraft],
    pairs: Sequence[RatedPair],
) -> dict[str, str]:
    """Texts by name. `present` names the examples that there are already."""
    pairs_present = sum(name.startswith("pair-") for name in present)
    made = {}
    for draft in drafts[: max(0, MOST_DRAFTS - len(present) + pairs_present)]:
        marks = "\n".join(f"- {name}: {mark:.0f}" for name, mark in draft.marks.items() if name != LENGTH)
        made[f"draft-{draft.piece.id}"] = _example(
            files, "rated-draft", draft.comment, marks, draft=draft.piece
        )
    for pair in pairs[: max(0, MOST_PAIRS - pairs_present)]:
        name = f"pair-{pair.better.id}-{pair.worse.id}"
        made[name] = _example(files, "rated-pair", pair.comment, "", better=pair.better, worse=pair.worse)
    return made


def _example(files: Mapping[str, str], name: str, comment: str, marks: str, **pieces: Piece) -> str:
    fields = {field: _shortened(files, tidy(piece.text)) for field, piece in pieces.items()}
    fields |= {
        "brief": next(iter(pieces.values())).prompt.details["brief"],
        "comment": comment and fill(template(files, "rated-comment"), {"comment": comment}),
        "marks": marks,
    }
    return request(template(files, name), {}, fields).content.replace("\n\n\n", "\n\n")


def _shortened(files: Mapping[str, str], text: str) -> str:
    start = start_of(text, _CHARACTERS)
    return text if start == text else fill(template(files, "rated-start"), {"text": start})
