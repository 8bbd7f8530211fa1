"""What a trainer passes to a reward function, as one sample for each completion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.records import Message
from writebench_dagster.text.reasoning import without_reasoning

_NOT_COLUMNS = ("completion_ids", "environments")  # TRL's own lists
_TEXT_PARTS = ("text", "input_text", "output_text")


@dataclass(frozen=True)
class TrainerSample:
    messages: Sequence[Message]  # the prompt
    completion: str
    columns: Mapping[str, Any]  # the rest of the dataset's row

    @property
    def prompt(self) -> str:
        """All that the writer was told, as one text."""
        said = self.messages
        return said[0].content if len(said) == 1 else "\n\n".join(f"{m.role}:\n{m.content}" for m in said)


def read_samples(prompts: Any, completions: Any, keywords: Mapping[str, Any]) -> list[TrainerSample]:
    """A keyword is a column if it is a list with a value for each completion."""
    for name, given in (("prompts", prompts), ("completions", completions)):
        if isinstance(given, str | Mapping) or not hasattr(given, "__len__"):
            raise InputError(f"{name} must be a list, with a text or a list of messages for each sample.")
    if len(prompts) != len(completions):
        raise InputError(
            f"There are {len(prompts)} prompts and {len(completions)} completions. Give one prompt for each "
            "completion, repeated where several answer it."
        )
    columns = {
        name: values
        for name, values in keywords.items()
        if isinstance(values, list | tuple) and len(values) == len(completions) and name not in _NOT_COLUMNS
    }
    samples = []
    for at, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
        row = {name: values[at] for name, values in columns.items() if values[at] is not None}
        replies = [each.content for each in _messages(completion, "assistant") if each.role == "assistant"]
        answer = without_reasoning(replies[-1]).text if replies else ""
        samples.append(TrainerSample(_messages(prompt, "user"), answer, row))
    return samples


def _messages(value: Any, usual_role: str) -> list[Message]:
    """A plain text is one message."""
    messages = value if isinstance(value, list | tuple) else [value]
    return [
        Message(each.get("role", usual_role), _text(each.get("content")))
        if isinstance(each, Mapping)
        else Message(usual_role, _text(each))
        for each in messages
    ]


def _text(content: Any) -> str:
    """Parts that are not text, such as thoughts and images, are left out."""
    if content is None or isinstance(content, str):
        # Half of a surrogate pair can be neither sent nor stored.
        return (content or "").encode(errors="replace").decode()
    if isinstance(content, list | tuple):
        return "".join(map(_text, content))
    if isinstance(content, Mapping):
        return _text(content.get("text")) if content.get("type", "text") in _TEXT_PARTS else ""
    raise InputError(
        f"A prompt or a completion holds a {type(content).__name__}. Give texts, or messages with a role and "
        "content; decode token ids first."
    )
