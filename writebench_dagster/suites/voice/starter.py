"""Make guides and tasks from past pieces. A piece that becomes a task feeds nothing else."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.judging.json_replies import json_values
from writebench_dagster.judging.template import fill, request
from writebench_dagster.rating.intervals import MIN_PROMPTS
from writebench_dagster.readers.past.post import Post
from writebench_dagster.records import Answer, Message, fingerprint
from writebench_dagster.suites.voice.briefing import past_pieces
from writebench_dagster.suites.voice.examples import sample_examples
from writebench_dagster.suites.voice.tasks import MOST_WORDS, Task, tidy
from writebench_dagster.suites.voice.templates import template
from writebench_dagster.text.counting import word_count
from writebench_dagster.text.overlap import runs
from writebench_dagster.text.wording import counted
from writebench_dagster.text.words import sentences

MOST_TASKS = 10
FEWEST_WORDS = 30
_FEWEST_EXAMPLES = 2  # that are kept back when more tasks are wanted
GUIDE_TOKENS = 24_000  # of past pieces, read to write each guide


@dataclass(frozen=True)
class Split:
    """Texts by the name that their files will have."""

    examples: Mapping[str, str]
    held_out: Mapping[str, str]
    posts: Mapping[str, Post]  # where each of those came from
    skipped: tuple[str, ...]  # a sentence for each

    @property
    def files(self) -> dict[str, str]:
        """The pieces, by their paths in the voice folder."""
        examples = {f"examples/{name}.md": text for name, text in self.examples.items()}
        return examples | {f"references/{name}.md": text for name, text in self.held_out.items()}


@dataclass(frozen=True)
class Commission:
    """What a piece's author might have been given."""

    brief: str
    facts: tuple[str, ...]

    def borrowed(self, piece: str) -> list[str]:
        """The sentences and notes that share a run of words with the piece."""
        return [line for line in (*sentences(self.brief), *self.facts) if runs(line) & runs(piece)]

    def task(self, name: str, piece: str) -> Task | None:
        """The task, less whatever is borrowed; None if that leaves no brief."""
        borrowed = self.borrowed(piece)
        brief = " ".join(line for line in sentences(self.brief) if line not in borrowed)
        research = "\n".join(f"- {fact}" for fact in self.facts if fact not in borrowed)
        return Task(name, "", brief, research, word_count(piece)) if brief else None


def split_pieces(posts: Iterable[Post], tasks: int | None, source: str) -> Split:
    """Hold out half of the pieces, or enough for intervals, up to ten, chosen by their names' hashes."""
    kept, skipped = _distinct(posts)
    pieces = {name: tidy(post.text) for name, post in kept.items()}
    if len(pieces) < 2:
        wanted = (
            f"{source} holds {counted(len(pieces), 'usable piece')}. It takes two or more different ones, of "
            f"{FEWEST_WORDS} words or more, in an export or as Markdown, text, HTML, PDF or .docx."
        )
        raise InputError("\n".join([wanted, *skipped]))
    if tasks is not None and tasks >= len(pieces):
        raise InputError(f"--tasks {tasks} leaves no examples among {len(pieces)} pieces. Ask for fewer.")
    fit = [name for name in sorted(pieces, key=fingerprint) if word_count(pieces[name]) <= MOST_WORDS]
    if not fit:
        raise InputError(f"Every piece in {source} is over {MOST_WORDS:,} words. Add shorter ones, as tasks.")
    usual = max(len(pieces) // 2, min(MIN_PROMPTS, len(pieces) - _FEWEST_EXAMPLES))
    chosen = fit[: tasks or min(MOST_TASKS, usual)]
    return Split(
        {name: text for name, text in pieces.items() if name not in chosen},
        {name: text for name, text in pieces.items() if name in chosen},
        kept,
        tuple(skipped),
    )


def _distinct(posts: Iterable[Post]) -> tuple[dict[str, Post], list[str]]:
    """Leave out stubs and near copies, and say so. An index of phrases spares comparing every pair."""
    kept: dict[str, Post] = {}
    sizes: dict[str, int] = {}
    holders: dict[int, list[str]] = defaultdict(list)
    skipped = []
    for post in posts:
        own = set(map(hash, runs(tidy(post.text))))
        shared = Counter(name for run in own for name in holders.get(run, ()))
        twin = next((name for name, count in shared.items() if 2 * count >= min(len(own), sizes[name])), None)
        if word_count(tidy(post.body)) < FEWEST_WORDS:
            skipped.append(f"{post.source} is left out: it has under {FEWEST_WORDS} words.")
        elif twin:
            skipped.append(f"{post.source} is left out: it is much the same as {kept[twin].source}.")
        else:
            name = _file_name(post.name, kept)
            kept[name], sizes[name] = post, len(own)
            for run in own:
                holders[run].append(name)
    return kept, skipped


def guide_request(files: Mapping[str, str], guide: str, split: Split) -> Message:
    examples = past_pieces(files, sample_examples(split.examples, GUIDE_TOKENS))
    return request(template(files, f"start-{guide}"), {"examples": examples}, {})


def read_guide(answer: Answer) -> str:
    _check_whole(answer)
    fenced = re.fullmatch(r"```\w*\n(.*)\n```", answer.text.strip(), re.S)
    if not (guide := (fenced[1] if fenced else answer.text).strip()):
        raise Unreadable("the reply is empty")
    return guide


def task_request(files: Mapping[str, str], piece: str) -> Message:
    return request(template(files, "start-task"), {}, {"piece": piece})


def reword_request(files: Mapping[str, str], borrowed: list[str]) -> Message:
    listed = "\n".join(f"- {line}" for line in borrowed)
    return Message("user", fill(template(files, "start-reword"), {"sentences": listed}))


def read_commission(answer: Answer) -> Commission:
    _check_whole(answer)
    for value in reversed(json_values(answer.text)):
        brief, facts = (value.get("brief"), value.get("facts")) if isinstance(value, dict) else (None, None)
        if isinstance(brief, str) and isinstance(facts, list) and all(isinstance(f, str) for f in facts):
            return Commission(" ".join(brief.split()), tuple(" ".join(f.split()) for f in facts if f.strip()))
    raise Unreadable("the reply holds no brief with a list of facts")


def _check_whole(answer: Answer) -> None:
    if answer.refused:
        raise Unreadable("the model refused")
    if answer.cut_off:
        raise Unreadable("the reply was cut off; raise the model's max_tokens")


def _file_name(path: str, taken: Mapping[str, object]) -> str:
    stem = re.sub(r"[\W_]+", "-", path.lower()).strip("-")[:60] or "piece"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 3))
    return next(name for name in names if name not in taken and name != "readme")
