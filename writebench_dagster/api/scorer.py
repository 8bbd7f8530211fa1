"""Judge batch after batch of another program's drafts: through the ledger, and within one budget."""

import uuid
import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

from writebench_dagster.api.records import Observer, Terms
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.calls.readiness import faults_of
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import Opinion, ask_panel
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Piece
from writebench_dagster.suites.broken import unanswered_as
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

_UNSCORED = "A completion that no judge has scored gets no reward, rather than a low one. This is said once."


@dataclass(frozen=True)
class JudgedBatch:
    opinions: list[dict[str, Opinion]]  # for each piece, by judge name
    spent_usd: float  # of the budget, by this batch and all before it
    faults: dict[Hashable, str]  # by what they are about, which is the same from batch to batch


@dataclass(frozen=True)
class JudgeBatch(Work[JudgedBatch]):
    setup: SuiteSetup
    pieces: Sequence[Piece]

    def may_call(self, workspace: OpenWorkspace) -> Collection[Model]:
        return ()  # the panel was checked at the start; from then on a fault halts it, and raises nothing

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> JudgedBatch:
        self.setup.data.pin()
        opinions = caller.run(caller.together(self._opinions(caller, piece) for piece in self.pieces))
        halted = tuple(judge.name for judge in self.setup.roster.panel if caller.halts.covers(judge))
        # The rest of an error may quote a reply or a request's id, which differ every time.
        faults: dict[Hashable, str] = {
            (name, error.partition(":")[0]): f"{name} failed: {error}." for name, error in caller.errors
        }
        faults |= {(halt.cause, halted): halt.message for halt in caller.halts.causes}
        return JudgedBatch(opinions, workspace.store.ledger.spent(caller.budget.scope), faults)

    async def _opinions(self, caller: Caller, piece: Piece) -> dict[str, Opinion]:
        setup = self.setup
        if unanswered_as(setup.suite, piece):
            return {judge.name: Opinion(None, {}) for judge in setup.roster.panel}
        return await ask_panel(caller, setup.roster.panel, piece, Purpose(setup.name, "reward"))


class Scorer:
    """The suite is read once. Each batch has its own caller, so a judge that was down is tried again."""

    def __init__(self, settings: Settings, name: str, terms: Terms) -> None:
        """Raises if a judge's key, id or price would stop its calls."""
        self._settings, self._terms = settings, terms
        self._said: dict[Hashable, object] = {}
        with OpenWorkspace(settings) as workspace:
            self.setup, budget = workspace.setup(name), workspace.budget("", terms.budget_usd)
            if faults := faults_of(settings, Catalogues(settings), budget, self.setup.roster.panel):
                raise InputError("\n".join(faults))

    def judge(self, pieces: Sequence[Piece]) -> JudgedBatch:
        """Put the pieces before the panel, all at once. Any thread may call this."""
        if not self.setup.roster.panel:
            return JudgedBatch([{} for _ in pieces], 0.0, {})
        batch, _ = spend(self._settings, JudgeBatch(self.setup, pieces), self._terms)
        assert batch
        for about, fault in batch.faults.items():
            self.warn_once(about, f"{fault} {_UNSCORED}")
        return batch

    def warn_once(self, about: Hashable, sentence: str) -> None:
        """Use a warning, which reaches the terminal of a trainer that has set up no logging."""
        if self._said.setdefault(about, own := object()) is own:  # one step, for the sake of threads
            warnings.warn(f"WriteBench, {self.setup.name}: {sentence}", RuntimeWarning, stacklevel=1)


def lasting_terms(budget_usd: float | None = None) -> Terms:
    """Make terms whose budget is shared by all the work that is done on them, in any process."""
    return Terms(Observer(), budget_usd, budget_scope=f"reward {uuid.uuid4().hex}")
