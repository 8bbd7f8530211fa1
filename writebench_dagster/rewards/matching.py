"""Find which of a suite's prompts a trainer has asked."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from writebench_dagster.errors import InputError
from writebench_dagster.readers.tabular import column_key
from writebench_dagster.records import Message, Prompt, fingerprint
from writebench_dagster.rewards.samples import TrainerSample
from writebench_dagster.workspace.setup import SuiteSetup


class PromptMatcher:
    def __init__(self, setup: SuiteSetup, warn_once: Callable[[str, str], None]) -> None:
        self._suite, self._prompts, self._warn_once = setup.suite, setup.prompts, warn_once
        self._iterations: dict[str, dict[str, int]] = defaultdict(dict)  # by what is sent, then by prompt id
        wordings = [setup.suite.script, *(each.script for each in setup.roster.writers if each.template)]
        for prompt in setup.prompts.values():
            for iteration in range(1, max(len(prompt.modifiers), 1) + 1):
                scripts = (wording(prompt, iteration) for wording in wordings)
                bare = (Message("user", prompt.seeded(iteration)),)
                for messages in (bare, *((*script.opening, script.turns[0]) for script in scripts)):
                    for key in _keys(messages):
                        self._iterations[key].setdefault(prompt.id, iteration)

    def match(self, sample: TrainerSample) -> tuple[Prompt, int]:
        """Give the prompt and the iteration: by `prompt_id`, by what was sent, or else made from the row."""
        found = next(filter(None, map(self._iterations.get, _keys(sample.messages))), {})
        if (id_ := str(sample.columns.get("prompt_id"))) in self._prompts:
            if id_ not in found:
                self._warn_once(
                    "prompt_id",
                    f"The prompt_id {id_!r} names a prompt of the suite, whose wording is not the trainer's. "
                    "Judges are shown the suite's. If the ids are the dataset's own, rename that column.",
                )
            return self._prompts[id_], found.get(id_, 1)
        if len(found) == 1:
            ((id_, iteration),) = found.items()
            return self._prompts[id_], iteration
        return self._from_row(sample), 1

    def _from_row(self, sample: TrainerSample) -> Prompt:
        if not sample.prompt.strip():
            raise InputError("A prompt has no text, so judges cannot be told what was asked. Give its words.")
        details = {column_key(name): value for name, value in sample.columns.items()}
        context = getattr(self._suite.options, "context", ())
        for name in [context] if isinstance(context, str) else context:
            if column_key(name) not in details:
                self._warn_once(
                    f"context {name}",
                    f"A prompt is none of the suite's own and its row has no {name!r}, so it is judged "
                    "without that context. Add the column to the dataset, or a prompt_id.",
                )
        return self._suite.adopt([Prompt(fingerprint(sample.prompt)[:8], sample.prompt, details=details)])[0]


def _keys(messages: Iterable[Message]) -> list[str]:
    """Fingerprint what is sent, with its system message and then without, as a trainer may add its own."""
    said = [(each.role, " ".join(each.content.split())) for each in messages]
    return [fingerprint(said), fingerprint([each for each in said if each[0] != "system"])]
