"""The one sample of past pieces that every writer and judge sees."""

from collections.abc import Mapping

from writebench_dagster.records import fingerprint

CHARACTERS_PER_TOKEN = 4  # no one tokenizer fits every model, and the sample must be the same for all


def sample_examples(examples: Mapping[str, str], tokens: int) -> list[str]:
    """Whole pieces, in an order set by their names' hashes. If none fits, the start of the first."""
    pieces = [examples[name] for name in sorted(examples, key=fingerprint)]
    room = tokens * CHARACTERS_PER_TOKEN
    sample = []
    for piece in pieces:
        if len(piece) <= room:
            sample.append(piece)
            room -= len(piece)
    if sample or not room:
        return sample
    start = pieces[0][:room]
    paragraphs = start.rpartition("\n\n")[0]
    return [paragraphs if 2 * len(paragraphs) >= room else start]
