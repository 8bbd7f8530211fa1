"""Imported records, which count as answered. They are found by text and by who wrote, never by prompt id.

No key depends on the config, so a record that fits nothing today is picked up once the config fits it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar

from writebench_dagster.errors import StorageError
from writebench_dagster.records import fingerprint
from writebench_dagster.store.checkpoints import Checkpoints
from writebench_dagster.store.stores import Store

EQBENCH_PROMPT = "eqbench"  # the judge prompt behind a file that names none


@dataclass(frozen=True)
class ImportedDraft:
    replies: list[str]  # one for each turn, or fewer for an unfinished story
    modifier: str | None

    def improves(self, stored: Self) -> bool:
        has_found_its_modifier = stored.modifier is None and self.modifier is not None
        return len(self.replies) > len(stored.replies) or has_found_its_modifier


@dataclass(frozen=True)
class ImportedJudgment:
    reply: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)  # as given: flaws are not inverted
    overall: float | None = None  # on 0-100, where nothing else is known

    def improves(self, stored: Self) -> bool:
        """A judgment may be redone, but a bare score never replaces a whole one."""
        return self != stored and (self.overall is None or stored.overall is not None)


@dataclass(frozen=True)
class ImportedVerdict:
    reply: str
    margins: dict[str, int]

    def improves(self, stored: Self) -> bool:
        return False


RecordT = TypeVar("RecordT", ImportedDraft, ImportedJudgment, ImportedVerdict)


@dataclass(frozen=True)
class ImportedModel:
    id: str
    revision: str | None
    name: str


@dataclass(frozen=True)
class ImportIndex:
    models: list[ImportedModel]
    version: str  # changes as imports add records; empty before the first


@lru_cache(maxsize=256)  # prompts come again and again
def text_fingerprint(text: str) -> str:
    """Hash a text, however it is wrapped or padded."""
    return hashlib.sha256(" ".join(text.split()).encode("utf-8", "replace")).hexdigest()[:20]


def story_fingerprint(prompt: str, replies: Iterable[str]) -> str:
    """Hash a story from the fingerprints of its prompt and its replies."""
    return fingerprint(prompt, list(replies))[:20]


def story_fingerprint_of(prompt_text: str, replies: Sequence[str]) -> str:
    return story_fingerprint(text_fingerprint(prompt_text), map(text_fingerprint, replies))


def draft_key(model_key: str, prompt: str, iteration: int) -> str:
    return fingerprint("draft", model_key, prompt, iteration)


def judgment_key(judge: str, story: str, part: str) -> str:
    return fingerprint("judgment", judge, story, part)


def verdict_key(judge: str, first_story: str, second_story: str) -> str:
    return fingerprint("verdict", judge, first_story, second_story)


class Imports:
    """One suite's imported models and records."""

    def __init__(self, store: Store, suite: str) -> None:
        self._store, self._suite = store, suite
        self._collection, self._path = f"sources/{suite}", f"imports/{suite}.json"
        self._judge_prompts = f"imported judge prompts/{suite}"
        self.checkpoints = Checkpoints(store)

    @cached_property
    def index(self) -> ImportIndex:
        """As it was when first read. Open the workspace again after `register`."""
        return self._read_index()

    def find(self, kind: type[RecordT], key: str) -> RecordT | None:
        stored = self._store.documents.get(self._collection, key)
        return None if stored is None else kind(**stored)

    def draft(self, model_key: str, prompt_text: str, iteration: int) -> ImportedDraft | None:
        if not self.index.version:
            return None
        return self.find(ImportedDraft, draft_key(model_key, text_fingerprint(prompt_text), iteration))

    def judge_prompt(self, model_key: str) -> str:
        """Name the judge prompt that a model's imported judgments answer."""
        return self._store.documents.get(self._judge_prompts, model_key, EQBENCH_PROMPT)

    def set_judge_prompts(self, by_model_key: Mapping[str, str]) -> None:
        self._store.documents.put(self._judge_prompts, by_model_key)

    def add(self, records: Mapping[str, RecordT]) -> int:
        """Store the records that say something new, and count them. Finish with `register`."""
        new = {
            key: asdict(record)
            for key, record in records.items()
            if (stored := self.find(type(record), key)) is None or record.improves(stored)
        }
        self._store.documents.put(self._collection, new)
        return len(new)

    def register(self, models: Iterable[ImportedModel] = ()) -> ImportIndex:
        """Put these models on the board as frozen, and let the records that were added count."""
        with self._store.lock(self._suite):
            known = self._read_index()
            merged = {(model.id, model.revision): model for model in (*known.models, *models)}
            index = ImportIndex(list(merged.values()), str(self._store.documents.count(self._collection)))
            if index != known:
                stored = {"models": [vars(model) for model in index.models], "stamp": index.version}
                self._store.files.write(self._path, json.dumps(stored).encode())
        return index

    def _read_index(self) -> ImportIndex:
        content = self._store.files.read(self._path)
        try:
            stored: Any = json.loads(content) if content is not None else {"models": [], "stamp": ""}
            return ImportIndex([ImportedModel(**model) for model in stored["models"]], stored["stamp"])
        except (ValueError, KeyError, TypeError):
            where = self._store.files.where(self._path)
            raise StorageError(f"{where} is damaged. Restore it, or delete it and import again.") from None
