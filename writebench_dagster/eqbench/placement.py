"""Which model on the board each imported run is. A model's second, different run is a model of its own."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import count

from writebench_dagster.config.load import name_fault
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.drafts import DraftPartition
from writebench_dagster.engine.sources import text_fingerprint
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.eqbench.attribution import agrees, clashes
from writebench_dagster.eqbench.survey import Outline, Sketch
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Prompt, fingerprint


def board_name(name: str) -> str:
    """The name without what a Dagster partition cannot hold."""
    plain = "".join("_" if character != " " and name_fault(character) else character for character in name)
    return plain.replace("...", "_").strip()


def imported_model(bench: Bench, id_: str, revision: str | None = None) -> Model:
    name = board_name(f"{id_}@{revision}" if revision else id_)
    entry = {"id": id_, "provider": "import", "name": name, "revision": revision, "frozen": True}
    return bench.writer(ModelConfig.model_validate(entry))


def registration(model: Model) -> dict[str, str | None]:
    return {"id": model.config.id, "revision": model.config.revision, "name": model.name}


def earlier_imports(workspace: Workspace, suite: str) -> list[tuple[dict[str, str | None], Outline]]:
    """Each run that was imported before, with the model that it became."""
    found = []
    for text in workspace.documents.texts(f"imported runs/{suite}").values():
        entry, stored = json.loads(text)
        found.append((entry, Outline(**stored | {"stories": [Sketch(*each) for each in stored["stories"]]})))
    return found


def earlier_prompts(workspace: Workspace) -> dict[str, Prompt]:
    """By fingerprint, the prompts of all that was imported before."""
    stored = {key: json.loads(text) for key, text in workspace.documents.texts("imported prompts").items()}
    return {key: Prompt(**each | {"modifiers": tuple(each["modifiers"])}) for key, each in stored.items()}


def remember(bench: Bench, placed: Iterable[tuple[Outline, Model]], prompts: Sequence[Prompt]) -> None:
    documents, runs = bench.workspace.documents, {}
    for outline, model in placed:
        stored = [registration(model), vars(outline)]
        runs[fingerprint(stored)] = stored
    documents.put(f"imported runs/{bench.name}", runs)
    documents.put("imported prompts", {text_fingerprint(prompt.text): asdict(prompt) for prompt in prompts})


class Placement:
    """Use it under the suite's lock."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._models: dict[str, Model] = {}
        self._slots: dict[str, dict[tuple[int, str], str]] = {}  # by model key
        self._is_read: set[str] = set()
        for entry, outline in earlier_imports(bench.workspace, bench.name):
            self._take(imported_model(bench, entry["id"] or "", entry["revision"]), outline)
        self._configured = {model.key: model for model in map(bench.writer, bench.workspace.config.models)}

    def place(self, outline: Outline, run_of: Outline | None = None) -> Model:
        """The model that has these stories already, or else the first of that id whose places are free."""
        id_, slots = (run_of or outline).model, outline.slots
        for model in (self._models | self._configured).values():
            is_named = outline.model == model.name or id_ == model.config.id
            if is_named and agrees(slots, self._stories(model)):
                return self._take(model, outline)
        later = (f"{outline.run_id}-{n}" if n > 1 else outline.run_id or "1" for n in count(1))
        model = imported_model(self._bench, id_)
        while clashes(slots, self._stories(model)) or self._is_name_taken(model):
            model = imported_model(self._bench, id_, next(later))
        return self._take(model, outline)

    def _is_name_taken(self, model: Model) -> bool:
        return any(
            other.name == model.name and key != model.key
            for key, other in self._models.items()
            if key not in self._configured
        )

    def _take(self, model: Model, outline: Outline) -> Model:
        self._models.setdefault(model.key, model)
        self._slots.setdefault(model.key, {}).update(outline.slots)
        return model

    def _stories(self, model: Model) -> dict[tuple[int, str], str]:
        """Those imported for it, and those that it wrote here."""
        slots = self._slots.setdefault(model.key, {})
        if model.key in self._configured and model.key not in self._is_read:
            self._is_read.add(model.key)
            for iteration in self._bench.iterations:
                for piece, _ in DraftPartition(self._bench, self._configured[model.key], iteration).pieces:
                    slots[iteration, text_fingerprint(piece.prompt.text)] = text_fingerprint(
                        (piece.parts or (piece.text,))[0]
                    )
        return slots
