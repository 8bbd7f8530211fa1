"""The one sample of past pieces that every writer and judge sees."""

from collections.abc import Mapping

from writebench_dagster.records import fingerprint

CHARACTERS_PER_TOKEN = 4  # no one tokenizer fits every model, and the sample must be the same for all


def sample_examples(examples: Mapping[str, str], tokens: int) -> list[str]:
    return list(named_sample(examples, tokens).values())


def named_sample(examples: Mapping[str, str], tokens: int) -> dict[str, str]:
    """Whole pieces, in an order set by their names' hashes. If none fits, the start of the first."""
    names = sorted(examples, key=fingerprint)
    room = tokens * CHARACTERS_PER_TOKEN
    sample = {}
    for name in names:
        if len(examples[name]) <= room:
            sample[name] = examples[name]
            room -= len(examples[name])
    return sample if sample or not room else {names[0]: start_of(examples[names[0]], room)}


def start_of(text: str, characters: int) -> str:
    """Cut a text that is too long, at the end of a paragraph if that keeps half of the room."""
    if len(text) <= characters:
        return text
    paragraphs = text[:characters].rpartition("\n\n")[0]
    return paragraphs if 2 * len(paragraphs) >= characters else text[:characters]
