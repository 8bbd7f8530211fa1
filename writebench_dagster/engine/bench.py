"""One suite in one workspace, with its writers and its panel."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.config.validation import nearest, validate
from writebench_dagster.errors import InputError, StorageError
from writebench_dagster.judging.pairwise import Pairing
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Prompt, Script, fingerprint
from writebench_dagster.store.boards import Boards
from writebench_dagster.store.tables import Row, partition_path
from writebench_dagster.suites.base import Suite
from writebench_dagster.suites.registry import SUITES, suite_class

if TYPE_CHECKING:
    from writebench_dagster.engine.workspace import Workspace

STAGES = ("drafts", "judgments", "matchups")
# Options that choose who and how much, and leave each draft's score alone.
_SELECTING = {"models", "judges", "anchors", "iterations", "protocol", "pairwise_calls"}


class Bench:
    def __init__(self, workspace: "Workspace", name: str) -> None:
        self.workspace = workspace
        self.name = name
        kind = suite_class(name)
        self.options = validate(kind.Options, workspace.config.suites[name], CONFIG_NAME, f"suites.{name}")
        self.suite: Suite[Any] = kind(self.options, workspace.suite_data(name), workspace.root)
        self.iterations = list(range(1, self.options.iterations + 1))
        self.boards = Boards(workspace.files, name)
        self.decoded: dict[tuple[str, str], tuple[Any, Any]] = {}  # what is worked out, and from what

    def check(self) -> None:
        """Raise every error of configuration now, before any call."""
        _ = self.models, self.panel, self.stamp

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        return {prompt.id: prompt for prompt in self.suite.prompts}

    @cached_property
    def scripts(self) -> dict[tuple[str, int], Script]:
        return {(p.id, i): self.suite.script(p, i) for p in self.prompts.values() for i in self.iterations}

    @cached_property
    def script_marks(self) -> dict[tuple[str, int], str]:
        return {
            place: fingerprint([(m.role, m.content) for m in (script.system, *script.turns) if m])
            for place, script in self.scripts.items()
        }

    @cached_property
    def imports(self) -> dict[str, Any]:
        """`models`: each imported one's id, revision and name. `stamp`: changes as imports add records."""
        content = self.workspace.files.read(path := f"imports/{self.name}.json")
        try:
            return json.loads(content) if content is not None else {"models": [], "stamp": ""}
        except ValueError:
            where = self.workspace.files.where(path)
            raise StorageError(f"{where} is damaged. Restore it, or delete it and import again.") from None

    @cached_property
    def models(self) -> list[Model]:
        """The writers: imported ones, then the config's."""
        own = [entry for entry in self.workspace.config.models if self._takes(entry)]
        names, keys = {entry.name for entry in own}, {self.writer(entry).key for entry in own}
        frozen = {"provider": "import", "frozen": True}
        imported = [
            entry.model_copy(update={"name": f"{entry.name} (imported)"}) if entry.name in names else entry
            for stored in self.imports["models"]
            if self.writer(entry := ModelConfig.model_validate(stored | frozen)).key not in keys
        ]
        entries = self._chosen([*imported, *own], self.options.models, "models")
        return _distinct([self.writer(entry) for entry in entries], "models")

    @cached_property
    def panel(self) -> list[Model]:
        if not self.suite.uses_judges:
            return []
        if self.suite.own_panel:
            endpoint, ids = self.suite.own_panel
            entries = [ModelConfig(id=id_, provider=f"{self.name} judges") for id_ in ids]
            return _distinct(
                [Model(entry, endpoint, self.suite.judge_sampling) for entry in entries], "judges"
            )
        entries = self._chosen(self.workspace.config.judges, self.options.judges, "judges")
        if self.options.judges is None and not self.suite.takes_typed_judges:
            entries = [entry for entry in entries if not entry.typed]
        if not entries:
            raise InputError(
                f"{CONFIG_NAME}: suites.{self.name} needs a judge. Add a [[judges]] entry; "
                'id = "style" with provider = "builtin" is free.'
            )
        panel = _distinct([self.judge(entry) for entry in entries], "judges")
        if clashing := _sharing_an_endpoint(panel):
            raise InputError(
                f"{CONFIG_NAME}: the judges {', '.join(judge.name for judge in clashing)} are revisions "
                "behind one id and endpoint, which can serve only one. Keep one of them on the panel."
            )
        return panel

    def writer(self, entry: ModelConfig) -> Model:
        return Model(entry, self.workspace.config.providers.get(entry.provider), self.suite.writer_sampling)

    def judge(self, entry: ModelConfig) -> Model:
        if entry.typed and not self.suite.takes_typed_judges:
            raise InputError(f"{entry.name} is a typed judge, which suites.{self.name} cannot use.")
        return Model(entry, self.workspace.config.providers.get(entry.provider), self.suite.judge_sampling)

    def model_named(self, name: str) -> Model:
        return _named(self.models, name, f"model in {self.name}")

    def judge_named(self, name: str) -> Model:
        """Any [[judges]] entry, on the panel or not."""
        entries = [e for e in self.workspace.config.judges if self.suite.takes_typed_judges or not e.typed]
        return _named([self.judge(entry) for entry in entries], name, "judge")

    def is_held(self, model: Model) -> bool:
        """Whether another entry differs only in revision: the endpoint can be serving only one of them."""
        return model.key in self._held

    @cached_property
    def _held(self) -> set[str]:
        return {model.key for model in _sharing_an_endpoint(self.models)}

    @cached_property
    def pair_judges(self) -> list[Model]:
        return [
            judge for judge in self.panel if judge.config.provider != "builtin" and not judge.config.typed
        ]

    @cached_property
    def pairing(self) -> Pairing | None:
        """None when matchups are derived from scores."""
        pairing = self.suite.pairing
        return (
            pairing
            if pairing and self.pair_judges and (pairing.calls or pairing.protocol == "eqbench")
            else None
        )

    @cached_property
    def prompts_mark(self) -> str:
        return fingerprint([asdict(prompt) for prompt in self.prompts.values()])[:12]

    @cached_property
    def rubric_mark(self) -> str:
        return fingerprint(dict(self.suite.rubric))[:12]

    @cached_property
    def pairing_mark(self) -> str:
        return fingerprint(self.pairing and (self.pairing.template, self.pairing.keeps_seed_mark))[:12]

    @cached_property
    def panel_mark(self) -> str:
        """Changes with the judges or with what they are asked."""
        return fingerprint(sorted(judge.key for judge in self.panel), self.rubric_mark, self.pairing_mark)[
            :12
        ]

    @cached_property
    def scoring_mark(self) -> str:
        return fingerprint(self.options.model_dump(mode="json", exclude=_SELECTING), self.suite.scoring)

    @cached_property
    def stamp(self) -> str:
        """Changes with anything, besides the model itself, that a model's stored rows are read against."""
        judges = [(judge.name, judge.key, judge.max_tokens) for judge in self.panel]
        asked = (self.prompts_mark, list(self.script_marks.values()), self.rubric_mark, self.scoring_mark)
        return fingerprint(*asked, judges, self.imports["stamp"])

    def rows(self, stage: str, model_key: str, iteration: int) -> list[Row]:
        """Every stored row of one partition, superseded ones included."""
        return self.workspace.tables.read(partition_path(self.name, stage, model_key, iteration))

    def _takes(self, entry: ModelConfig) -> bool:
        for name in entry.suites or ():
            if name not in SUITES:
                raise InputError(
                    f"{CONFIG_NAME}: {entry.name} names the suite {name!r}. {nearest(name, SUITES)}"
                )
        is_listed = entry.suites is None or self.name in entry.suites
        return is_listed and not (entry.recipe and self.suite.recipe is None)

    def _chosen(self, entries: list[ModelConfig], names: list[str] | None, key: str) -> list[ModelConfig]:
        by_name = {entry.name: entry for entry in entries}
        for name in names or ():
            if name not in by_name:
                raise InputError(
                    f"{CONFIG_NAME}: suites.{self.name}.{key} names {name!r}, which is not among the "
                    f"[[{key}]]. {nearest(name, by_name)}"
                )
        return [entry for entry in entries if names is None or entry.name in names]


def _sharing_an_endpoint(models: Sequence[Model]) -> list[Model]:
    served: dict[tuple[str, str], list[Model]] = {}
    for model in models:
        if model.endpoint and not model.config.frozen:
            served.setdefault((model.config.id, model.endpoint.base_url), []).append(model)
    return [m for same in served.values() if len({m.config.revision for m in same}) > 1 for m in same]


def _distinct(models: list[Model], section: str) -> list[Model]:
    seen: dict[str, Model] = {}
    for model in models:
        if (twin := seen.setdefault(model.key, model)) is not model:
            raise InputError(
                f"{CONFIG_NAME}: the {section} {twin.name!r} and {model.name!r} have the same id and "
                "settings, so they cannot be told apart. If they are different checkpoints or hosts, "
                "give each a `revision`."
            )
    return models


def _named(models: Sequence[Model], name: str, what: str) -> Model:
    found = [m for m in models if m.name == name] or [m for m in models if m.config.id == name]
    if len(found) != 1:
        names = [model.name for model in found or models]
        hint = f"Name one of: {', '.join(names)}." if found else nearest(name, names)
        raise InputError(f"There is no one {what} called {name!r}. {hint}")
    return found[0]
