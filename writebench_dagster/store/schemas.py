"""The columns of the Parquet tables. docs/storage.md describes them."""

import pyarrow as pa

_TEXT, _TEXTS, _COUNT, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int32(), pa.float64()
_PARTITION = {
    "model": _TEXT,
    "model_key": _TEXT,
    "iteration": _COUNT,
    "prompt_id": _TEXT,
    "status": _TEXT,
    "current": pa.bool_(),
}
_CALL = {
    "error": _TEXT,
    "calls": _COUNT,
    "unreadable": _COUNT,
    "cost_usd": _NUMBER,
    "input_tokens": _COUNT,
    "cached_tokens": _COUNT,
    "output_tokens": _COUNT,
    "max_tokens": _COUNT,
    "settings": _TEXT,
    "sent": _TEXT,
    "dropped": _TEXTS,
    "origin": _TEXT,
    "recipe": _TEXT,
    "basis": _TEXT,
}
_JUDGE = {"judge": _TEXT, "judge_key": _TEXT, "rubric": _TEXT}
_COLUMNS = {
    "prompts": {"prompt_id": _TEXT, "category": _TEXT, "title": _TEXT, "text": _TEXT, "modifiers": _TEXTS},
    "drafts": _PARTITION
    | {"draft_id": _TEXT, "prompt": _TEXT, "text": _TEXT, "parts": _TEXTS, "flags": _TEXTS}
    | _CALL,
    "judgments": _PARTITION
    | _JUDGE
    | {"draft_id": _TEXT, "part": _TEXT, "score": _NUMBER, "scores": _TEXT, "notes": _TEXT}
    | {"flags": _TEXTS, "reply": _TEXT}
    | _CALL,
    "matchups": _PARTITION
    | _JUDGE
    | {"pair": _COUNT, "first_model": _TEXT, "first_iteration": _COUNT, "first_draft": _TEXT}
    | {"second_model": _TEXT, "second_iteration": _COUNT, "second_draft": _TEXT}
    | {"first_share": _NUMBER, "margins": _TEXT, "reply": _TEXT}
    | _CALL,
    "ratings": {"model": _TEXT, "group": _COUNT}
    | dict.fromkeys(("elo", "elo_low", "elo_high", "elo_norm", "elo_norm_low", "elo_norm_high"), _NUMBER)
    | dict.fromkeys(("glicko", "score", "score_low", "score_high"), _NUMBER)
    | dict.fromkeys(("rank_low", "rank_high"), _COUNT),
}
SCHEMAS = {stage: pa.schema(columns) for stage, columns in _COLUMNS.items()}
