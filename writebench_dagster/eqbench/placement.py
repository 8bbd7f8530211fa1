"""Which model on the board each imported run is. A model's second, different run is a model of its own."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import count

from writebench_dagster.config.load import name_fault
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.eqbench.attribution import agrees, clashes
from writebench_dagster.eqbench.survey import Outline, Sketch
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import Prompt, fingerprint
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.store.documents import Documents
from writebench_dagster.store.imports import ImportedModel, text_fingerprint
from writebench_dagster.workspace.setup import SuiteSetup


def board_name(name: str) -> str:
    """The name without what a Dagster partition cannot hold."""
    plain = "".join("_" if character != " " and name_fault(character) else character for character in name)
    return plain.replace("...", "_").strip()


def imported_model(setup: SuiteSetup, id_: str, revision: str | None = None) -> Writer:
    name = board_name(f"{id_}@{revision}" if revision else id_)
    return setup.roster.imported_writer(ImportedModel(id_, revision, name))


def registration(model: Writer) -> ImportedModel:
    return ImportedModel(model.config.id, model.config.revision, model.name)


def earlier_imports(documents: Documents, suite: str) -> list[tuple[ImportedModel, Outline]]:
    """Each run that was imported before, with the model that it became."""
    found = []
    for text in documents.texts(f"imported runs/{suite}").values():
        entry, stored = json.loads(text)
        found.append(
            (
                ImportedModel(**entry),
                Outline(**stored | {"stories": [Sketch(*each) for each in stored["stories"]]}),
            )
        )
    return found


def earlier_prompts(documents: Documents) -> dict[str, Prompt]:
    """By fingerprint, the prompts of all that was imported before."""
    stored = {key: json.loads(text) for key, text in documents.texts("imported prompts").items()}
    return {key: Prompt(**each | {"modifiers": tuple(each["modifiers"])}) for key, each in stored.items()}


def remember(setup: SuiteSetup, placed: Iterable[tuple[Outline, Writer]], prompts: Sequence[Prompt]) -> None:
    documents, runs = setup.store.documents, {}
    for outline, model in placed:
        stored = [vars(registration(model)), vars(outline)]
        runs[fingerprint(stored)] = stored
    documents.put(f"imported runs/{setup.name}", runs)
    documents.put("imported prompts", {text_fingerprint(prompt.text): asdict(prompt) for prompt in prompts})


class Placement:
    """Use it under the suite's lock."""

    def __init__(self, setup: SuiteSetup, entries: Sequence[ModelConfig]) -> None:
        self._setup = setup
        self._models: dict[str, Writer] = {}
        self._slots: dict[str, dict[tuple[int, str], str]] = {}  # by model key
        self._is_read: set[str] = set()
        for entry, outline in earlier_imports(setup.store.documents, setup.name):
            self._take(imported_model(setup, entry.id, entry.revision), outline)
        self._configured = {model.key: model for model in map(setup.roster.writer, entries)}

    def place(self, outline: Outline, run_of: Outline | None = None) -> Writer:
        """The model that has these stories already, or else the first of that id whose places are free."""
        id_, slots = (run_of or outline).model, outline.slots
        for model in (self._models | self._configured).values():
            is_named = outline.model == model.name or id_ == model.config.id
            if is_named and agrees(slots, self._stories(model)):
                return self._take(model, outline)
        later = (f"{outline.run_id}-{n}" if n > 1 else outline.run_id or "1" for n in count(1))
        model = imported_model(self._setup, id_)
        while clashes(slots, self._stories(model)) or self._is_name_taken(model):
            model = imported_model(self._setup, id_, next(later))
        return self._take(model, outline)

    def _is_name_taken(self, model: Writer) -> bool:
        return any(
            other.name == model.name and key != model.key
            for key, other in self._models.items()
            if key not in self._configured
        )

    def _take(self, model: Writer, outline: Outline) -> Writer:
        self._models.setdefault(model.key, model)
        self._slots.setdefault(model.key, {}).update(outline.slots)
        return model

    def _stories(self, model: Writer) -> dict[tuple[int, str], str]:
        """Those imported for it, and those that it wrote here."""
        slots = self._slots.setdefault(model.key, {})
        if model.key in self._configured and model.key not in self._is_read:
            self._is_read.add(model.key)
            for iteration in self._setup.iterations:
                for piece, _ in DraftPartition(self._setup, self._configured[model.key], iteration).pieces:
                    slots[iteration, text_fingerprint(piece.prompt.text)] = text_fingerprint(
                        (piece.parts or (piece.text,))[0]
                    )
        return slots
