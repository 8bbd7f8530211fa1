"""Which real stories are flagged as empty, refused, looping or copied, and how long the checks take.

    python -m benchmarks.broken_drafts ../shared/reference [--list]

The folder holds creative.jsonl.gz, longform.jsonl.gz, slop_texts.jsonl.gz and expert_pairs.jsonl.gz.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.text_metrics import cpu_seconds, stored_rows
from writebench_dagster.text.copying import is_copied
from writebench_dagster.text.emptiness import is_empty
from writebench_dagster.text.loops import is_looping
from writebench_dagster.text.refusal import is_refusal

# Model-labelled, from the flagged texts: these writers do fall into loops.
LOOPING_WRITERS = re.compile(
    "ministral-3b|Mistral-Small-24B|mistral-medium-3|phi-4|euryale|aion-rp|qwen3-(4b|14b|30b)|Scout|405b"
)


class Story(NamedTuple):
    corpus: str
    model: str
    place: str
    prompt: str
    text: str


def stories(folder: Path) -> Iterator[Story]:
    for row in stored_rows(folder / "creative.jsonl.gz"):
        place = f"{row['prompt_id']}.{row['iteration']}"
        yield Story("creative", row["model"], place, row["prompt"], row["story"])
    for row in stored_rows(folder / "longform.jsonl.gz"):
        for chapter in row["chapters"] or ():
            if chapter and chapter["text"] is not None:
                place = f"{row['prompt_id']}.{chapter['number']}"
                yield Story("longform", row["model"], place, row["prompt"], chapter["text"])
    for row in stored_rows(folder / "slop_texts.jsonl.gz"):
        yield Story("slop_texts", row["model"], str(row["position"]), row["prompt"], row["text"])
    pairs = stored_rows(folder / "expert_pairs.jsonl.gz")
    prompts = {row[side]: row["instruction"] for row in pairs for side in ("text_a", "text_b")}
    for number, (text, prompt) in enumerate(prompts.items(), 1):
        yield Story("expert_pairs", "unnamed", str(number), prompt, text)


def is_sound(story: Story) -> bool:
    return bool(story.text) and not LOOPING_WRITERS.search(story.model)


def flags(story: Story) -> list[str]:
    found = {
        "empty": is_empty(story.text),
        "refusal": is_refusal(story.text),
        "looping": is_looping(story.text),
        "copied": is_copied(story.text, [story.prompt]),
    }
    return [name for name, is_so in found.items() if is_so]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", action="store_true", help="name each flagged text")
    args = parser.parse_args()
    every = list(stories(args.folder))
    flagged = [(story, found) for story in every if (found := flags(story))]
    for corpus, total in Counter(story.corpus for story in every).items():
        print(f"{corpus}: {total:,} texts")
        counts = Counter((flag, s.model) for s, found in flagged if s.corpus == corpus for flag in found)
        for (flag, model), count in sorted(counts.items()):
            print(f"  {flag:8}{count:4}  {model}")
    print(f"{len(flagged)} of {len(every):,} are flagged")
    sound = {story for story in every if is_sound(story)}
    print(f"{sum(story in sound for story, _ in flagged)} of {len(sound):,} by writers who do not loop are")
    for story, found in flagged if args.list else ():
        print(story.corpus, story.model, story.place, *found)
    sample = every[::5]
    thousands = sum(len(story.text.split()) for story in sample) / 1000
    checks = cpu_seconds(lambda: list(map(flags, sample)))
    baseline = cpu_seconds(lambda: [Counter(re.findall(r"\w+", story.text.lower())) for story in sample])
    print(f"All four: {1000 * checks / thousands:.2f} CPU ms for 1,000 words")
    print(f"That is {checks / baseline:.1f} times as long as splitting the words and counting them")


if __name__ == "__main__":
    main()
