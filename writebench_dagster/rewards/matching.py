"""Find which of a suite's prompts a trainer has asked."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers.tabular import column_key
from writebench_dagster.records import Prompt, fingerprint
from writebench_dagster.rewards.samples import Sample
from writebench_dagster.suites.base import Suite


class PromptMatcher:
    def __init__(self, suite: Suite[Any], warn_once: Callable[[str, str], None]) -> None:
        self._suite, self._warn_once = suite, warn_once
        self._prompts = {prompt.id: prompt for prompt in suite.prompts}
        self._iterations: dict[str, dict[str, int]] = defaultdict(dict)  # by text, then by prompt id
        for prompt in suite.prompts:
            for iteration in range(1, max(len(prompt.modifiers), 1) + 1):
                for text in (suite.script(prompt, iteration).turns[0].content, prompt.seeded(iteration)):
                    self._iterations[_key(text)].setdefault(prompt.id, iteration)

    def match(self, sample: Sample) -> tuple[Prompt, int]:
        """Give the prompt and the iteration: by `prompt_id`, by the text, or else made from the row."""
        found = self._iterations.get(_key(sample.prompt), {})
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
        if not sample.prompt.strip():
            raise InputError("A prompt has no text from the user, so judges cannot be told what was asked.")
        details = {column_key(name): value for name, value in sample.columns.items() if value != ""}
        own = Prompt(fingerprint(sample.conversation)[:8], sample.conversation, details=details)
        return self._suite.adopt([own])[0], 1


def _key(text: str) -> str:
    return fingerprint(" ".join(text.split()))
