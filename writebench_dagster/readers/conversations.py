"""A conversation so far, as a list of messages or as a transcript that was typed into a cell."""

import re
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers.files import parse_json
from writebench_dagster.records import Message

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "agent", "gpt", "ai", "bot"), "assistant"),
}
_SPEAKER = re.compile(rf"^[ \t]*({'|'.join(_ROLES)})[ \t]*[:：]", re.I | re.M)
_FORMS = (
    'Write a list such as [{"role": "user", "content": "Hello"}], '
    "or lines that start with User: and Assistant:."
)


def read_conversation(value: Any, place: str) -> list[Message]:
    """Read the messages, each with the role system, user or assistant. A blank value has none."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = parse_json(value, f"{place}, in the conversation")
    if not value:
        return []
    if isinstance(value, str):
        before, *parts = _SPEAKER.split(value)
        if not before.strip():
            value = [
                {"role": role, "content": said} for role, said in zip(parts[::2], parts[1::2], strict=True)
            ]
    if not isinstance(value, list):
        raise InputError(f"{place}: the conversation does not say who speaks. {_FORMS}")
    return [_message(each, f"{place}, message {number}") for number, each in enumerate(value, 1)]


def _message(value: Any, place: str) -> Message:
    match value:
        case {"role": str(role), "content": content} | {"from": str(role), "value": content}:
            if (role := role.strip().lower()) not in _ROLES:
                raise InputError(f"{place}: the role {role!r} cannot be sent. Use system, user or assistant.")
        case _:
            raise InputError(f"{place} has no role and content. {_FORMS}")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts) or not (said := "\n".join(map(str, texts)).strip()):
        raise InputError(f"{place} is empty, or is not text. Write its words, or remove it.")
    return Message(_ROLES[role], said.replace("\r\n", "\n"))
