"""Derive slop lists from a corpus of model-written texts.

    python scripts/derive_slop.py CORPUS... --out FOLDER [--exclude MODEL]... [--ordinary FILE]

A corpus is a JSON Lines file, gzipped or not, whose rows have `model`, `prompt` and `text` (or `story`, or
`chapters` with a `text` each); or a folder laid out as <model>/<prompt>.txt or .md.
"""

import argparse
import gzip
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordfreq import word_frequency

from writebench_dagster.errors import InputError
from writebench_dagster.readers.files import read_lines, read_text
from writebench_dagster.readers.word_lists import EQBENCH_SLOP_FILES
from writebench_dagster.text.words import STOP_WORDS, ngrams, sentences, tokens

SIZES = (1000, 400, 200)
RAREST = 1e-7  # the frequency given to words that wordfreq lacks
EVERYDAY = 5e-6  # commoner words are the vocabulary of any story


@dataclass(frozen=True)
class Sample:
    model: str
    prompt: str
    text: str


def read_corpus(path: Path) -> Iterator[Sample]:
    if path.is_dir():
        for file in sorted(path.glob("*/*")):
            if file.suffix in (".txt", ".md"):
                yield Sample(file.parent.name, file.name.split(".")[0], read_text(file))
        return
    number = 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007
                if line.strip():
                    row = json.loads(line)
                    parts = row["chapters"] if "chapters" in row else [{"text": row.get("story"), **row}]
                    text = "\n".join(part["text"] for part in parts if part and part["text"])
                    yield Sample(str(row["model"]), str(row["prompt"]), text)
    except (OSError, EOFError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}, line {number}: expected UTF-8 JSON with model, prompt and text") from None


def widespread(samples: Sequence[Sample], size: int, models: int, prompts: int) -> dict[str, float]:
    """Each phrase's uses per word, averaged over models, if enough models and prompts have it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    under: dict[str, set[str]] = defaultdict(set)
    lengths: Counter[str] = Counter()
    for sample in samples:
        asked = set(tokens(sample.prompt))
        own: Counter[str] = Counter()
        for sentence in sentences(sample.text):
            found = tokens(sentence)
            lengths[sample.model] += len(found)
            kept = [t if t.isalpha() and t not in STOP_WORDS and t not in asked else "" for t in found]
            own.update(" ".join(phrase) for phrase in ngrams(kept, size) if all(phrase))
        # A story's own names and motifs recur within it; a habit recurs across stories.
        counts[sample.model].update({phrase: min(n, 3) for phrase, n in own.items()})
        under[sample.prompt].update(own)
    by_models = Counter(phrase for own in counts.values() for phrase in own)
    by_prompts = Counter(phrase for phrases in under.values() for phrase in phrases)
    return {
        phrase: sum(own[phrase] / lengths[model] for model, own in counts.items() if own) / len(counts)
        for phrase, n in by_models.items()
        if n >= models and by_prompts[phrase] >= prompts
    }


def derive(samples: Sequence[Sample], models: int, prompts: int) -> list[list[str]]:
    """Words most over-represented against general English, then the commonest bigrams and trigrams."""
    rates = [widespread(samples, size, models, prompts) for size in (1, 2, 3)]
    usual = {word: word_frequency(word, "en", minimum=RAREST) for word in rates[0]}
    rates[0] = {word: rate / usual[word] for word, rate in rates[0].items() if usual[word] < EVERYDAY}
    ranked = [sorted(table.items(), key=lambda entry: (-entry[1], entry[0])) for table in rates]
    return [list(dict(entries[:size])) for entries, size in zip(ranked, SIZES, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--exclude", action="append", default=[], help="leave out models with this in the name"
    )
    parser.add_argument("--models", type=int, default=4, help="fewest models that must use an entry")
    parser.add_argument("--prompts", type=int, default=5, help="fewest prompts that it must occur under")
    parser.add_argument("--ordinary", type=Path, help="entries to strike from the lists, one a line")
    args = parser.parse_args()
    samples = [
        sample
        for path in args.corpus
        for sample in read_corpus(path)
        if not any(part.lower() in sample.model.lower() for part in args.exclude)
    ]
    ordinary = {" ".join(tokens(line)) for line in read_lines(args.ordinary)} if args.ordinary else set()
    lists = [sorted(set(entries) - ordinary) for entries in derive(samples, args.models, args.prompts)]
    if not any(lists):
        raise InputError(
            f"nothing in {len(samples)} texts is used by {args.models} models under {args.prompts} prompts; "
            "add texts, or lower --models and --prompts"
        )
    args.out.mkdir(parents=True, exist_ok=True)
    for name, entries in zip(EQBENCH_SLOP_FILES, lists, strict=True):
        (args.out / name).write_text(
            json.dumps(entries, indent=0, ensure_ascii=False) + "\n", encoding="utf-8"
        )
        print(f"{args.out / name}: {len(entries)} entries")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
