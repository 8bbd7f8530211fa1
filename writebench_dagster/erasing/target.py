"""Who is to be forgotten: every key and name that the model has gone by."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import NamedTuple

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.store.boards import Boards
from writebench_dagster.store.checkpoints import read_checkpoints
from writebench_dagster.store.files import JOURNAL
from writebench_dagster.store.rows import STAGE_ROWS
from writebench_dagster.store.stores import Store
from writebench_dagster.workspace.opened import OpenWorkspace


class Sighting(NamedTuple):
    key: str  # empty where only a name is stored
    name: str
    id: str = ""


@dataclass(frozen=True)
class Target:
    """It is stored while the erasing goes on, since that destroys what it was worked out from."""

    asked: str
    keys: list[str]
    names: list[str]  # that no other model has had
    words: list[str]  # all its names, and the ids that no other model has
    lookalikes: list[str] = field(default_factory=list)  # others' names that hold one, as gpt-4.1 does gpt-4
    siblings: list[str] = field(default_factory=list)  # other models with its id, which stay
    # By suite and by their owner's key, the numbers of the pairs that other models had with it.
    pairs: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    def is_mentioned(self, text: str) -> bool:
        return self.has_key_in(text) or any(found.lastindex for found in self._words.finditer(text))

    def has_key_in(self, text: str) -> bool:
        return any(key in text for key in self.keys)

    def save(self, store: Store) -> None:
        store.files.write(JOURNAL, json.dumps(asdict(self)).encode())

    @cached_property
    def _words(self) -> re.Pattern[str]:
        """Match its words in a group, and their lookalikes outside one. The longest wins."""
        forms = dict.fromkeys(self.lookalikes, "{}") | dict.fromkeys(self.words, r"({})(?![\w-])")
        choices = (
            forms[word].format(re.escape(spelling))
            for word in sorted(forms, key=len, reverse=True)
            for spelling in {word, json.dumps(word)[1:-1]}
        )
        # In JSON, a word may follow an escape such as \n.
        return re.compile(rf"(?:(?<![\w-])|(?<=\\[nt])|(?<=\\u\w{{4}}))(?:{'|'.join(choices)})")


def find_target(workspace: OpenWorkspace, asked: str) -> Target:
    """Find the model that a name or an id stands for, or the one whose erasing was interrupted."""
    config, store = workspace.config, workspace.store
    if any(asked in (entry.name, entry.id) for entry in (*config.models, *config.judges)):
        raise _still_named(asked, asked)
    if journal := store.files.read(JOURNAL):
        if (begun := Target(**json.loads(journal))).asked != asked:
            raise InputError(
                f"Forgetting {begun.asked} was interrupted. Finish that first, by running it again."
            )
        return begun
    seen = {*_in_boards(store), *_in_tables(store), *_in_imports(workspace)}
    seen |= {Sighting("", name) for name in store.ledger.names()}
    if not (own := {each for each in seen if asked in (each.name, each.id)}):
        hint = nearest(asked, sorted({each.name for each in seen}))
        raise InputError(f"No model here has had the name or the id {asked!r}. {hint}")
    in_config = _keys_in_config(workspace)
    keys = {each.key for each in own if each.key}
    if keys and keys <= in_config.keys():
        raise _still_named(asked, in_config[keys.pop()])
    keys -= in_config.keys()
    own |= {each for each in seen if each.key in keys}
    kept = {each for each in seen if each.key and each.key not in keys}
    kept |= {Sighting("", entry.name, entry.id) for entry in (*config.models, *config.judges)}
    kept_names, kept_ids = {each.name for each in kept} | set(in_config.values()), {each.id for each in kept}
    names, ids = {each.name for each in own}, {each.id for each in own if each.id}
    words = {asked, *names, *(ids - kept_ids)}
    lookalikes = {each for each in (kept_names | kept_ids) - words if any(word in each for word in words)}
    siblings = {each.name for each in kept if each.id in ids} - names
    return Target(
        asked, sorted(keys), sorted(names - kept_names), sorted(words), sorted(lookalikes), sorted(siblings)
    )


def board_folders(store: Store) -> list[Boards]:
    """List the boards of every suite that has any, in the config or not."""
    suites = {path.split("/")[1] for path in store.files.versions("boards")}
    return [Boards(store.files, suite) for suite in sorted(suites)]


def _still_named(asked: str, name: str) -> InputError:
    alias = "" if name == asked else f", as {name}"
    return InputError(
        f"{CONFIG_NAME} still names {asked}{alias}, so the next run would pay for it again. "
        "Delete its entry first."
    )


def _keys_in_config(workspace: OpenWorkspace) -> dict[str, str]:
    """Name by key the writers and judges that have an entry."""
    found: dict[str, str] = {}
    for roster in (setup.roster for setup in workspace.setups()):
        found |= {
            model.key: model.name for model in (*map(roster.writer, workspace.config.models), *roster.panel)
        }
    return found


def _in_boards(store: Store) -> Iterator[Sighting]:
    for boards in board_folders(store):
        for board in filter(None, map(boards.read_if_sound, boards.names())):
            yield from (
                Sighting(model.key, model.name, model.id) for model in (*board.models.values(), *board.panel)
            )


def _in_tables(store: Store) -> Iterator[Sighting]:
    for path, (_, file) in store.tables.stage_files().items():
        for row in store.tables.read(path, STAGE_ROWS[file.stage]):
            yield Sighting(row.model_key, row.model)
            if judge := getattr(row, "judge", None):
                yield Sighting(getattr(row, "judge_key", ""), judge)


def _in_imports(workspace: OpenWorkspace) -> Iterator[Sighting]:
    for checkpoint in read_checkpoints(workspace.store.files):
        yield Sighting(checkpoint.key, checkpoint.entry.name, checkpoint.entry.id)
    for setup in workspace.setups():
        for model in setup.store.imports.index.models:
            yield Sighting(setup.roster.imported_writer(model).key, model.name, model.id)
