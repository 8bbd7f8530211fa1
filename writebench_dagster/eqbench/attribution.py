"""Work out what an Elo file leaves unsaid: which run, prompts and judge each of its entries belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from writebench_dagster.eqbench.survey import Outline, Survey
from writebench_dagster.records import Prompt

K = TypeVar("K")


def clashes(one: Mapping[K, str], other: Mapping[K, str]) -> bool:
    """Whether they hold different stories in the same place."""
    return any(one[key] != other[key] for key in one.keys() & other.keys())


def agrees(one: Mapping[K, str], other: Mapping[K, str]) -> bool:
    return not one.keys().isdisjoint(other) and not clashes(one, other)


def runs_behind(entry: Outline, runs: Iterable[Outline]) -> list[Outline]:
    """The runs that hold this entry's very stories. An entry that made way for a later run is model@run."""
    names, own = (entry.model, entry.model.rpartition("@")[0]), entry.openings
    return [run for run in runs if run.model in names and agrees(own, run.openings)]


def attribute(found: Survey, runs: Sequence[Outline]) -> None:
    """Give each Elo entry the prompts and judges of its runs, or else the prompts of the other entries."""
    by_id: dict[str, set[str]] = defaultdict(set)
    for entry in found.rated.values():
        own = runs_behind(entry, runs)
        fingerprints = {story.prompt_id: story.prompt for run in own for story in run.stories}
        if not all(story.prompt for story in entry.stories):
            for id_, fingerprint in fingerprints.items():
                by_id[id_].add(fingerprint)
        _fill(entry, fingerprints)
        entry.judges = entry.judges or list(dict.fromkeys(j for run in own for j in run.judges if j))
    # The longform prompts have the same ids, and no modifiers.
    assume_prompts(found, sorted(found.given_prompts, key=lambda prompt: bool(prompt.modifiers)))
    for entry in found.rated.values():
        _fill(
            entry, {id_: min(fingerprints) for id_, fingerprints in by_id.items() if len(fingerprints) == 1}
        )


def assume_prompts(found: Survey, prompts: Iterable[Prompt]) -> None:
    """Take these for the prompts of the Elo entries' stories that have none yet, by id."""
    fingerprints = {prompt.id: found.remember(prompt) for prompt in prompts}
    for entry in found.rated.values():
        _fill(entry, fingerprints)


def unplaced(found: Survey) -> list[Outline]:
    """The Elo entries with a story whose prompt is not known."""
    return [entry for entry in found.rated.values() if not all(story.prompt for story in entry.stories)]


def prompts_of(found: Survey, outlines: Iterable[Outline], first: Sequence[Prompt] = ()) -> list[Prompt]:
    """`first`, then every other prompt of these stories. Of two texts with one id, the rarer gets another."""
    uses = Counter(
        (story.prompt_id, story.prompt) for each in outlines for story in each.stories if story.prompt
    )
    given = {found.remember(prompt): prompt for prompt in found.given_prompts}
    chosen = {found.remember(prompt): prompt for prompt in first}
    ids = {prompt.id for prompt in first}
    for (id_, fingerprint), _ in sorted(uses.items(), key=lambda use: (len(use[0][0]), use[0][0], -use[1])):
        if fingerprint not in chosen:
            free = next(
                each for n in range(1, len(ids) + 2) if (each := id_ if n == 1 else f"{id_}-{n}") not in ids
            )
            ids.add(free)
            prompt = given.get(fingerprint) or replace(
                found.prompts[fingerprint], modifiers=_modifiers(found, fingerprint)
            )
            chosen[fingerprint] = replace(prompt, id=free)
    return list(chosen.values())


def _modifiers(found: Survey, fingerprint: str) -> tuple[str, ...]:
    """Those that the runs used, each in the place of its iteration."""
    used = {
        i: seen.most_common(1)[0][0] for (each, i), seen in found.modifiers.items() if each == fingerprint
    }
    if not any(used.values()):
        return found.prompts[fingerprint].modifiers
    return tuple(used.get(iteration, "") for iteration in range(1, max(used) + 1))


def _fill(entry: Outline, fingerprints: Mapping[str, str]) -> None:
    entry.stories = [
        s if s.prompt else s._replace(prompt=fingerprints.get(s.prompt_id, "")) for s in entry.stories
    ]
