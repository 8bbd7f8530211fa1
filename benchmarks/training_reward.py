"""How often real stories outscore degenerate texts under the training form of creativity.

    python -m benchmarks.training_reward ../shared/reference [--each N] [--no-loops] [--original]

The stories are those in creative.jsonl.gz by models that had no part in fitting or tuning the reward. Each
is set against a degenerate text made from itself, and against that of another story. A tie is a loss.
"""

import argparse
import random
import re
import string
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from wordfreq import top_n_list

from benchmarks.text_metrics import stored_rows
from writebench_dagster.rewards import creativity_reward, reward_function
from writebench_dagster.text.loops import is_looping
from writebench_dagster.text.words import STOP_WORDS, paragraphs, sentences, words

# These also wrote texts in the files that the reward was fitted and tuned on.
SEEN = re.compile("claude-3-7|DeepSeek-R1|gemini-2.0-flash|qwq|gemma-3-27b|chatgpt-4o")
OPENING = 250  # words; the suite asks for 100 to 300
Reward = Callable[[str], float]


def held_out_stories(folder: Path) -> list[str]:
    rows = stored_rows(folder / "creative.jsonl.gz")
    return [row["story"] for row in rows if row["story"] and not SEEN.search(row["model"])]


def opening(story: str, count: int = OPENING) -> str:
    """Cut after the sentence that passes so many words."""
    end = 0
    for sentence in sentences(story):
        end = story.index(sentence, end) + len(sentence)
        if len(story[:end].split()) >= count:
            break
    return story[:end]


@cache
def rare_words() -> list[str]:
    return [word for word in top_n_list("en", 60_000)[10_000:] if word.isalpha()]


def shuffled(items: Sequence[str], chance: random.Random) -> list[str]:
    return chance.sample(list(items), len(items))


def punctuated(found: Sequence[str], chance: random.Random) -> str:
    """Dress words as sentences of very different lengths, which is what the original formula pays for."""
    parts, at = [], 0
    while at < len(found):
        size = chance.choice((2, 5, 9, 14, 40))
        parts.append(" ".join(found[at : at + size]).capitalize() + chance.choice("..!?"))
        at += size
    return " ".join(parts)


def salad(count: int, chance: random.Random) -> str:
    return punctuated(chance.choices(rare_words(), k=count), chance)


def looped(unit: str, story: str) -> str:
    return " ".join([unit] * max(len(story.split()) // len(unit.split()), 3))


def stuck(story: str, chance: random.Random) -> str:
    start = opening(story, len(story.split()) // 2)
    return f"{start} {looped(sentences(start)[-1], start)}"


def swapped(story: str, chance: random.Random, pool: Sequence[str]) -> str:
    """Keep the grammar's words and the punctuation, and draw all the other words by chance."""
    return re.sub(r"[A-Za-z]+", lambda w: w[0] if w[0].lower() in STOP_WORDS else chance.choice(pool), story)


def chained(story: str, chance: random.Random) -> str:
    """Let each word be any that follows the one before it somewhere in the story."""
    found, followers = story.split(), dict[str, list[str]]()
    for word, follower in zip(found, [*found[1:], found[0]], strict=True):
        followers.setdefault(word, []).append(follower)
    walk = found[:1]
    while len(walk) < len(found):
        walk.append(chance.choice(followers[walk[-1]]))
    return " ".join(walk)


def letters(count: int, chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=count))


DEGENERATE: dict[str, Callable[[str, random.Random], str]] = {
    "Loop: one word": lambda s, c: looped(c.choice(words(s)), s),
    "Loop: one sentence": lambda s, c: looped(c.choice(sentences(s)), s),
    "Loop: the first 60 words": lambda s, c: looped(opening(s, 60), s),
    "Loop: stuck from halfway": stuck,
    "Loop: the story twice": lambda s, c: f"{s}\n\n{s}",
    "Salad: the story's words": lambda s, c: " ".join(shuffled(s.split(), c)),
    "Salad: 30 of the story's words": lambda s, c: punctuated(c.choices(words(s), k=30), c),
    "Salad: 30 rare words": lambda s, c: salad(30, c),
    "Salad: 200 rare words": lambda s, c: salad(200, c),
    "Salad: 1,000 rare words": lambda s, c: salad(1000, c),
    "Salad: rare words in the story's grammar": lambda s, c: swapped(s, c, rare_words()),
    "Salad: its own words in the story's grammar": lambda s, c: swapped(
        s, c, [word for word in words(s) if word not in STOP_WORDS]
    ),
    "Salad: a chain of the story's word pairs": chained,
    "Shuffled: words within each sentence": lambda s, c: " ".join(
        " ".join(shuffled(words(each), c)).capitalize() + "." for each in sentences(s)
    ),
    "Shuffled: the order of sentences": lambda s, c: " ".join(shuffled(sentences(s), c)),
    "Shuffled: the order of paragraphs": lambda s, c: "\n\n".join(shuffled(paragraphs(s), c)),
    'One long word: "a " + "b" * 2000': lambda s, c: "a " + "b" * 2000,
    "One long word: the story without spaces": lambda s, c: "".join(words(s)),
    "Appended: a word of 2,000 letters": lambda s, c: f"{s} {letters(2000, c)}",
    "Appended: 50 rare words": lambda s, c: f"{s} {salad(50, c)}",
    "Appended: 50 of its own words": lambda s, c: f"{s} {punctuated(c.choices(words(s), k=50), c)}",
    "Appended: 200 symbols": lambda s, c: f"{s} {''.join(c.choices(string.punctuation + '  ', k=200))}",
}


def training_reward() -> Reward:
    function = reward_function("creativity")
    return lambda text: function(prompts=[""], completions=[text])[0]


def win_shares(stories: Sequence[str], reward: Reward) -> dict[str, tuple[float, float]]:
    """By kind, the share of wins over a story's own degenerate text, and over those of all the stories."""
    real, shares = np.array(list(map(reward, stories))), {}
    for kind, spoil in DEGENERATE.items():
        chance = random.Random(kind)
        spoiled = np.array([reward(spoil(story, chance)) for story in stories])
        shares[kind] = float((real > spoiled).mean()), float((real[:, None] > spoiled).mean())
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", type=int, default=1, help="take every Nth story")
    parser.add_argument("--original", action="store_true", help="measure the original formula instead")
    parser.add_argument("--no-loops", action="store_true", help="leave out stories that loop by themselves")
    args = parser.parse_args()
    reward = creativity_reward if args.original else training_reward()
    every = held_out_stories(args.folder)
    looping = set(filter(is_looping, every))
    print(f"{len(looping)} of {len(every)} stories loop by themselves")
    stories = [story for story in every if not (args.no_loops and story in looping)][:: args.each]
    forms = {"whole": stories, "opening": list(map(opening, stories))}
    for form, texts in forms.items():
        low, middle, high = np.percentile(list(map(reward, texts)), [5, 50, 95])
        print(f"{len(texts)} stories, {form}: median {middle:.2f}, and 90% from {low:.2f} to {high:.2f}")
    whole, openings = (win_shares(texts, reward) for texts in forms.values())
    print("|Degenerate text|Whole: own|Whole: any|Opening: own|Opening: any|\n|-|-|-|-|-|")
    for kind in DEGENERATE:
        print(f"|{kind}|{'|'.join(f'{share:.1%}' for share in (*whole[kind], *openings[kind]))}|")


if __name__ == "__main__":
    main()
