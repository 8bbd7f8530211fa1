"""The rows of the Parquet tables. Their fields are the tables' columns, which docs/storage.md describes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from writebench_dagster.records import LEAKED
from writebench_dagster.text.reasoning import has_leaked

# Fields whose columns keep the names of the first format.
STORED_AS = {"fingerprint": "recipe", "file_fingerprint": "basis"}
REDONE = "redone"  # the status of a row that `redo` has set aside


@dataclass(frozen=True, kw_only=True)
class TableRow:
    table: ClassVar[str]


@dataclass(frozen=True, kw_only=True)
class PromptRow(TableRow):
    table = "prompts"

    prompt_id: Annotated[str, "The prompt's id."]
    category: Annotated[str, "Its category, if it has one."]
    title: Annotated[str, "Its title, if it has one."]
    text: Annotated[str, "Its text, before a modifier is put in."]
    modifiers: Annotated[list[str], "The variations that the iterations take in turn."]


@dataclass(frozen=True, kw_only=True)
class RatingRow(TableRow):
    table = "ratings"

    model: Annotated[str, "The model's name."]
    group: Annotated[int | None, "Models that matchups link share a group; 1 is the main one."]
    elo: Annotated[float | None, "Its rating. Only differences within a group count."]
    elo_low: Annotated[float | None, "The low end of the 95% interval."]
    elo_high: Annotated[float | None, "The high end."]
    elo_norm: Annotated[float | None, "Elo, fitted to the anchor models' values."]
    elo_norm_low: Annotated[float | None, "The low end of the 95% interval."]
    elo_norm_high: Annotated[float | None, "The high end."]
    glicko: Annotated[float | None, "Its Glicko-2 rating."]
    score: Annotated[float | None, "Its mean score, over drafts and then prompts."]
    score_low: Annotated[float | None, "The low end of the 95% interval."]
    score_high: Annotated[float | None, "The high end."]
    rank_low: Annotated[int | None, "The best rank that the intervals allow."]
    rank_high: Annotated[int | None, "The worst."]


@dataclass(frozen=True, kw_only=True)
class StageRow(TableRow):
    """What the three partitioned tables share. A table's own columns come after `current`."""

    model: Annotated[str, "The name of the partition's model."] = ""
    model_key: Annotated[str, "Its key, which stays the same through a rename."] = ""
    iteration: Annotated[int, "The partition's iteration."] = 0
    prompt_id: Annotated[str, "The prompt's id."]
    status: Annotated[str, "ok, cut_off, refused, empty, absent, failed, rejected, given_up or redone."]
    current: Annotated[bool, "False for a row from an earlier prompt, rubric or judge."] = True

    error: Annotated[str | None, "Why the last call gave nothing usable."] = None
    calls: Annotated[int, "The replies that were paid for."] = 0
    unreadable: Annotated[int, "Those that could not be used."] = 0
    cost_usd: Annotated[float | None, "What they cost; null if unknown."] = None
    input_tokens: Annotated[int | None, "Tokens read, cached ones included."] = None
    cached_tokens: Annotated[int | None, "Tokens read from the provider's cache."] = None
    output_tokens: Annotated[int | None, "Tokens written, reasoning included."] = None
    max_tokens: Annotated[int, "The output cap that was sent."]
    max_tokens_asked: Annotated[int, "The entry's own cap, which is higher if the endpoint had less room."]
    settings: Annotated[str, "The settings that were asked for, as JSON."]
    sent: Annotated[str | None, "The settings that were sent, as JSON."] = None
    dropped: Annotated[list[str], "The settings that the endpoint does not take."] = field(
        default_factory=list
    )
    served: Annotated[list[str], "The models that the replies named."] = field(default_factory=list)
    hosts: Annotated[list[str], "The hosts that they named."] = field(default_factory=list)
    system_fingerprints: Annotated[list[str], "The server builds that they named."] = field(
        default_factory=list
    )
    origin: Annotated[str, "call, folder, import or builtin."]
    made_at: Annotated[
        str | None, "When its last reply came, in UTC; null if none did, or before format 4."
    ] = None
    run: Annotated[str | None, "The command, launch or day of unattended runs that paid for it."] = None
    fingerprint: Annotated[str, "A fingerprint of what made the row."] = ""
    file_fingerprint: Annotated[str, "A fingerprint of the names and rows that its file was made for."] = ""


@dataclass(frozen=True, kw_only=True)
class DraftRow(StageRow):
    table = "drafts"

    draft_id: Annotated[str | None, "A fingerprint of the prompt and the text; null with no draft."]
    prompt: Annotated[str, "The prompt, with this iteration's modifier."]
    text: Annotated[str | None, "The draft."]
    parts: Annotated[list[str], "Every turn's reply, for a conversation."]
    flags: Annotated[list[str], "What was noticed about the draft."]


@dataclass(frozen=True, kw_only=True)
class JudgmentRow(StageRow):
    table = "judgments"

    judge: Annotated[str, "The judge's name."]
    judge_key: Annotated[str, "Its key."]
    rubric: Annotated[str, "A fingerprint of the rubric."]
    draft_id: Annotated[str, "The draft that was judged."]
    part: Annotated[str, "Which question about the draft this answers."]
    score: Annotated[float | None, "This judge's score for the whole draft."] = None
    scores: Annotated[str | None, "The scores by criterion as the judge gave them, as JSON."]
    notes: Annotated[str | None, "The judge's quotes and reasons by criterion, as JSON."]
    flags: Annotated[list[str], "What was noticed about the reply."]
    reply: Annotated[str, "The judge's reply."]


@dataclass(frozen=True, kw_only=True)
class MatchupRow(StageRow):
    table = "matchups"

    judge: Annotated[str, "The judge's name."] = ""
    judge_key: Annotated[str, "Its key."]
    rubric: Annotated[str, "A fingerprint of the pairwise template."]
    pair: Annotated[int, "The pair's number among those that the model owns."]
    first_model: Annotated[str, "Who wrote the draft that was shown first."] = ""
    first_iteration: Annotated[int, "That draft's iteration."]
    first_draft: Annotated[str, "That draft's id."]
    second_model: Annotated[str, "Who wrote the other draft."] = ""
    second_iteration: Annotated[int, "That draft's iteration."]
    second_draft: Annotated[str, "That draft's id."]
    first_share: Annotated[float | None, "The share that the first draft won, from 0 to 1."]
    margins: Annotated[str | None, "The pluses by criterion, positive for the first draft, as JSON."]
    reply: Annotated[str, "The judge's reply."]


def cap_sent(sent: Mapping[str, Any], asked: int) -> int:
    """Find the output cap among the settings that were sent."""
    return sent.get("max_tokens") or sent.get("max_completion_tokens") or asked


def from_format_1(row: dict[str, Any]) -> dict[str, Any]:
    """Complete a stage's row of format 1, whose `max_tokens` was the cap asked for."""
    asked = row["max_tokens"]
    if row["origin"] == "call" and row.get("text") and any(map(has_leaked, row["parts"] or [row["text"]])):
        row = row | {"flags": [*row["flags"], LEAKED]}
    if (row["status"], row["error"]) == ("given_up", "the reply is empty"):
        row = row | {"status": "empty", "error": None}  # the writer's result, and no failed call
    return row | {"max_tokens_asked": asked, "max_tokens": cap_sent(json.loads(row["sent"] or "{}"), asked)}


STAGE_ROWS: dict[str, type[StageRow]] = {kind.table: kind for kind in (DraftRow, JudgmentRow, MatchupRow)}
STAGES = tuple(STAGE_ROWS)
TABLES: dict[str, type[TableRow]] = {"prompts": PromptRow, **STAGE_ROWS, "ratings": RatingRow}
