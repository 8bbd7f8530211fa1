"""What a judge said in words, without its scores."""

import re
from collections.abc import Iterator

_MOST_CHARACTERS = 600
_HEADING_OR_SCORE = re.compile(r"\W*(?:analysis|scores)\W*|[^:]{1,80}:\W*(?:\d[\d./ ]*|n/?a)\W*|\W*", re.I)


def remarks(reply: str) -> str:
    """Take the prose from a rubric's or a pair's reply. Of a long one take the end, where a judge sums up."""
    if re.match(r"\s*(?:```\w*\s*)?\{", reply):
        import json_repair

        passages = list(_reasons(json_repair.loads(reply)))
    else:
        passages = [line for line in reply.splitlines() if not _HEADING_OR_SCORE.fullmatch(line[:200])]
    words = " ".join(" ".join(passages).split())
    if len(words) <= _MOST_CHARACTERS:
        return words
    ending = words[-_MOST_CHARACTERS:]
    sentence = re.search(r"(?<=[.!?]) (?=.{200})", ending)
    return "… " + ending[sentence.end() if sentence else 0 :]


def _reasons(value: object) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, str) and "reason" in key.casefold():
            yield item
        else:
            yield from _reasons(item)
