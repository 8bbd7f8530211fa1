"""Who writes and who judges in one suite."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, count
from typing import Any, TypeVar

from writebench_dagster.config.checkpoints import Checkpoint, revised
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.schema import Config, ModelConfig, ProviderConfig, RecipeConfig
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.judging.pairwise import Pairing
from writebench_dagster.models.crew import Crew, CrewChoices
from writebench_dagster.models.generated import GeneratedWriter
from writebench_dagster.models.judges import Judge, ModelJudge, StyleJudge
from writebench_dagster.models.writers import IMPORT, FolderWriter, ModelWriter, RecipeWriter, Writer
from writebench_dagster.providers.types import Model
from writebench_dagster.store.imports import ImportedModel, Imports
from writebench_dagster.suites.base import JudgedSuite, Paired, Rewritable, Suite
from writebench_dagster.suites.registry import suite_kinds

ModelT = TypeVar("ModelT", bound=Model)
_BUILT_IN_JUDGES: dict[str, type[Judge]] = {"builtin": StyleJudge}  # by provider


class Roster:
    """Turns the config's entries into writers and judges."""

    def __init__(self, name: str, suite: Suite[Any], config: Config, imports: Imports) -> None:
        self._name, self._suite, self._config, self._imports = name, suite, config, imports

    @cached_property
    def writers(self) -> list[Writer]:
        """The imported ones, then the config's, then the checkpoints."""
        own = [self.writer(entry) for entry in self._config.models if self._takes(entry)]
        names, keys = {writer.name for writer in own}, {writer.key for writer in own}
        imported = [
            self.imported_writer(model, f"{model.name} (imported)" if model.name in names else model.name)
            for model in self._imports.index.models
        ]
        every = [*(writer for writer in imported if writer.key not in keys), *own]
        added = [self.writer(self._entry_of(checkpoint)) for checkpoint in self.checkpoints.values()]
        chosen = self._chosen([w.name for w in (*every, *added)], self._suite.options.models, "models")
        return _joined(_distinct([writer for writer in every if writer.name in chosen], "models"), added)

    @cached_property
    def checkpoints(self) -> dict[str, Checkpoint]:
        """By model key, what `import` and `run --revision` have put on this board."""
        return {each.key: each for each in self._imports.checkpoints.all if each.suite == self._name}

    @cached_property
    def panel(self) -> list[Judge]:
        suite = self._suite
        if not isinstance(suite, JudgedSuite):
            return []
        if suite.own_panel:
            endpoint, ids = suite.own_panel
            entries = [ModelConfig(id=id_, provider=f"{self._name} judges") for id_ in ids]
            return _distinct([self._judge(entry, endpoint) for entry in entries], "judges")
        chosen = self._chosen([entry.name for entry in self._config.judges], suite.options.judges, "judges")
        entries = [entry for entry in self._config.judges if entry.name in chosen]
        if suite.options.judges is None:
            entries = [entry for entry in entries if self._can_judge(entry)]
        if not entries:
            raise InputError(
                f"{CONFIG_NAME}: suites.{self._name} needs a judge. Add a [[judges]] entry; "
                'id = "style" with provider = "builtin" is free.'
            )
        panel = _distinct([self._judge(entry) for entry in entries], "judges")
        if clashing := _sharing_an_endpoint(panel):
            raise InputError(
                f"{CONFIG_NAME}: the judges {', '.join(judge.name for judge in clashing)} are revisions "
                "behind one id and endpoint, which can serve only one. Keep one of them on the panel."
            )
        return panel

    @cached_property
    def pair_judges(self) -> list[ModelJudge]:
        return [judge for judge in self.panel if isinstance(judge, ModelJudge) and not judge.config.typed]

    @cached_property
    def pairing(self) -> Pairing | None:
        """How this panel compares two drafts. None when matchups follow from the scores."""
        pairing = self._suite.pairing if isinstance(self._suite, Paired) else None
        return (
            pairing if pairing and self.pair_judges and (pairing.calls or pairing.protocol.is_fixed) else None
        )

    def writer(self, entry: ModelConfig) -> Writer:
        """Make the writer that an entry describes, whether or not it is on the board."""
        common = (entry, self._config.providers.get(entry.provider), self._suite.writer_sampling, self._suite)
        if entry.recipe:
            return RecipeWriter(*common, partial(self.crew, entry.recipe, entry.frozen))
        if entry.provider == "folder":
            return FolderWriter(*common)
        writer = ModelWriter(*common, self._imports)
        if (checkpoint := self.checkpoints.get(writer.key)) and checkpoint.generations:
            return GeneratedWriter(*common, self._imports, checkpoint)
        return writer

    def imported_writer(self, model: ImportedModel, name: str | None = None) -> Writer:
        entry = vars(model) | {"name": name or model.name, "provider": IMPORT, "frozen": True}
        return self.writer(ModelConfig.model_validate(entry))

    def writer_named(self, name: str) -> Writer:
        return _named(self.writers, name, f"model in {self._name}")

    def judge_named(self, name: str) -> Judge:
        """Find any [[judges]] entry, on the panel or not."""
        return _named([self._judge(e) for e in self._config.judges if self._can_judge(e)], name, "judge")

    def is_held(self, writer: Model) -> bool:
        """Say whether another entry differs only in revision: the endpoint serves only one of them."""
        return writer.key in self._held

    def is_passive(self, writer: Model) -> bool:
        """Say whether it chooses no opponents: it is frozen, and is no checkpoint."""
        return writer.config.frozen and writer.key not in self.checkpoints

    def crew(self, recipe: RecipeConfig, may_be_frozen: bool = False) -> Crew:
        drafter = self.crew_choices.drafter(recipe.drafter, may_be_frozen)
        judges = [self.judge_named(name) for name in dict.fromkeys(recipe.judges or ())] or self.panel
        editor = self.crew_choices.editor(recipe.editor, may_be_frozen)
        return Crew(drafter, editor, tuple(judges), recipe.drafts, recipe.rounds)

    @cached_property
    def crew_choices(self) -> CrewChoices:
        def able(entries: Sequence[ModelConfig]) -> list[Writer]:
            writers = (self.writer(e) for e in entries if not e.typed and e.provider not in _BUILT_IN_JUDGES)
            return [writer for writer in writers if isinstance(writer, ModelWriter)]

        return CrewChoices(able(self._config.models), able(self._config.judges), self._held)

    @cached_property
    def _held(self) -> set[str]:
        served = (w for w in self.writers if not w.config.frozen and _source(w.config) in self._last_served)
        return {writer.key for writer in (*_sharing_an_endpoint(self.writers), *served)}

    @cached_property
    def _last_served(self) -> dict[tuple[str, str], str | None]:
        """By provider and id, the revision that `run --revision` last named, in any suite."""
        return {_source(c.entry): c.entry.revision for c in self._imports.checkpoints.all if c.is_served}

    def _entry_of(self, checkpoint: Checkpoint) -> ModelConfig:
        """Follow the entry that a checkpoint came from, if it is the same model still.

        Only the revision that was served last can be called.
        """
        stored = checkpoint.entry
        parents = (entry for entry in self._config.models if entry.id == stored.id and stored.revision)
        revisions = (revised(entry, stored.revision or "") for entry in parents)
        entry = next((each for each in revisions if self.writer(each).key == checkpoint.key), None)
        is_last = checkpoint.is_served and self._last_served[_source(stored)] == stored.revision
        if entry and is_last:
            return entry
        provider = stored.provider if checkpoint.is_served else IMPORT
        return (entry or stored).model_copy(update={"provider": provider, "frozen": True})

    def _can_judge(self, entry: ModelConfig) -> bool:
        return isinstance(self._suite, JudgedSuite) and (self._suite.takes_typed_judges or not entry.typed)

    def _judge(self, entry: ModelConfig, endpoint: ProviderConfig | None = None) -> Judge:
        assert isinstance(self._suite, JudgedSuite)
        if not self._can_judge(entry):
            raise InputError(f"{entry.name} is a typed judge, which suites.{self._name} cannot use.")
        endpoint = endpoint or self._config.providers.get(entry.provider)
        kind = _BUILT_IN_JUDGES.get(entry.provider, ModelJudge)
        return kind(entry, endpoint, self._suite.judge_sampling, self._suite, self._imports)

    def _takes(self, entry: ModelConfig) -> bool:
        known = dict.fromkeys([*suite_kinds(), *self._config.suites])
        for name in entry.suites or ():
            if name not in known:
                raise InputError(
                    f"{CONFIG_NAME}: {entry.name} names the suite {name!r}. {nearest(name, known)}"
                )
        is_listed = entry.suites is None or self._name in entry.suites
        return is_listed and (not entry.recipe or isinstance(self._suite, Rewritable))

    def _chosen(self, known: list[str], names: list[str] | None, key: str) -> set[str]:
        for name in names or ():
            if name not in known:
                raise InputError(
                    f"{CONFIG_NAME}: suites.{self._name}.{key} names {name!r}, which is not among the "
                    f"[[{key}]]. {nearest(name, known)}"
                )
        return set(known if names is None else names)


def _source(entry: ModelConfig) -> tuple[str, str]:
    return entry.provider, entry.id


def _joined(writers: list[Writer], checkpoints: Sequence[Writer]) -> list[Writer]:
    """Add the checkpoints that are not there yet. One whose name is taken gets a number."""
    keys, by_name = {writer.key for writer in writers}, {writer.name: writer for writer in writers}
    for writer in (each for each in checkpoints if each.key not in keys):
        names = chain([writer.name], (f"{writer.name} ({number})" for number in count(2)))
        name = next(each for each in names if each not in by_name)
        by_name[name] = replace(writer, config=writer.config.model_copy(update={"name": name}))
    return list(by_name.values())


def _sharing_an_endpoint(models: Sequence[ModelT]) -> list[ModelT]:
    served: dict[tuple[str, str], list[ModelT]] = {}
    for model in models:
        if model.endpoint and not model.config.frozen:
            served.setdefault((model.config.id, model.endpoint.base_url), []).append(model)
    return [m for same in served.values() if len({m.config.revision for m in same}) > 1 for m in same]


def _distinct(models: list[ModelT], section: str) -> list[ModelT]:
    seen: dict[str, ModelT] = {}
    for model in models:
        if (twin := seen.setdefault(model.key, model)) is not model:
            raise InputError(
                f"{CONFIG_NAME}: the {section} {twin.name!r} and {model.name!r} have the same id and "
                "settings, so they cannot be told apart. If they are different checkpoints or hosts, "
                "give each a `revision`."
            )
    return models


def _named(models: Sequence[ModelT], name: str, what: str) -> ModelT:
    found = [m for m in models if m.name == name] or [m for m in models if m.config.id == name]
    if len(found) != 1:
        names = [model.name for model in found or models]
        hint = f"Name one of: {', '.join(names)}." if found else nearest(name, names)
        raise InputError(f"There is no one {what} called {name!r}. {hint}")
    return found[0]
