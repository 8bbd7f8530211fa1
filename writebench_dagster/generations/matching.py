"""Find the prompt and the iteration that each of one model's rows answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from writebench_dagster.errors import InputError
from writebench_dagster.generations.requests import REQUEST_ID, plain_writer, request_id
from writebench_dagster.generations.rows import OutputRow
from writebench_dagster.models.generated import opening_of
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import SEED_MARK, Prompt
from writebench_dagster.store.checkpoints import Generation
from writebench_dagster.workspace.setup import SuiteSetup


class Match(NamedTuple):
    prompt: Prompt
    iterations: Sequence[int] = ()  # those that ask what the row was asked; none if the row does not tell
    asked: Sequence[Sequence[str]] = ()


@dataclass
class Placed:
    generations: dict[tuple[str, int], Generation] = field(default_factory=dict)  # by prompt id and iteration
    unmatched: list[OutputRow] = field(default_factory=list)
    failed: list[OutputRow] = field(default_factory=list)
    reseeded: int = 0  # the rows that were not asked for their iteration's seed modifier


class Matcher:
    def __init__(self, setup: SuiteSetup, writer: Writer) -> None:
        self._setup, self._writer = setup, writer

    def place(self, rows: Sequence[OutputRow]) -> Placed:
        """Give each row its own iteration, or else its prompt's first free one. Failed rows hold one."""
        placed, taken = Placed(), dict[tuple[str, int], OutputRow]()
        matches = [(row, self._match(row)) for row in rows]
        placed.unmatched = [row for row, match in matches if not match]
        from_zero = any(row.iteration == 0 for row in rows)
        found = [(row, match, _own_iteration(row, match, from_zero)) for row, match in matches if match]
        answers = Counter(match.prompt.id for row, match, _ in found if row.generation)
        # Those with the fewest places to choose from go first, and a retry before the failure that it mends.
        found.sort(
            key=lambda each: (each[2] is None, not each[1].iterations, bool(each[2] and each[0].error))
        )
        for row, match, own in found:
            id_ = match.prompt.id
            if row.error and not own and answers[id_] >= len(self._setup.iterations):
                continue  # it was tried again
            iteration = own or next(i for i in chain(match.iterations, count(1)) if (id_, i) not in taken)
            held = taken.setdefault((id_, iteration), row)
            if held is not row and row.generation and row.generation != held.generation:
                raise InputError(
                    f"{held.place} and {row.place} are different texts for one prompt and iteration of "
                    f"{self._writer.name}. Import each checkpoint under its own --model or --revision."
                )
            if held is row and row.generation:
                placed.generations[id_, iteration] = self._kept(row.generation, match, iteration)
                placed.reseeded += _lacks_modifier(match, iteration)
            elif held is row:
                placed.failed.append(row)
        return placed

    def _match(self, row: OutputRow) -> Match | None:
        prompts = self._setup.prompts
        if (ours := REQUEST_ID.fullmatch(row.request_id)) and (prompt := prompts.get(ours["prompt"])):
            iteration = int(ours["iteration"])
            for writer in chain([self._writer, plain_writer(self._setup)], self._setup.roster.writers):
                if request_id(writer, prompt, iteration) == row.request_id:
                    return Match(prompt, [iteration], opening_of(writer, prompt, iteration))
            return None
        id_ = row.prompt_id or row.request_id
        if not row.asked:
            return Match(prompts[id_]) if id_ in prompts else None
        text = on_one_line(row.asked[-1][1])
        by_id = self._by_text.get(text, {})
        # Ids may have been numbered otherwise, so the text decides. It may be wrapped in a chat template.
        if id_ in by_id or len(by_id) == 1:
            id_ = id_ if id_ in by_id else next(iter(by_id))
            return Match(prompts[id_], by_id[id_], row.asked)
        if prompt := prompts.get(id_):
            seeded = [i for i in self._setup.iterations if on_one_line(prompt.seeded(i)) in text]
            if seeded or all(on_one_line(part) in text for part in prompt.text.split(SEED_MARK)):
                return Match(prompt, seeded, row.asked)
        return None

    @cached_property
    def _by_text(self) -> dict[str, dict[str, list[int]]]:
        """By each wording of a prompt, and then by its id, the iterations that have that wording."""
        found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for prompt in self._setup.prompts.values():
            for bare in (prompt.text, prompt.text.replace(SEED_MARK, "")):
                found[on_one_line(bare)][prompt.id] = []
            for iteration in range(1, max(len(self._setup.iterations), len(prompt.modifiers)) + 1):
                scripts = (each.script(prompt, iteration) for each in (self._setup.suite, self._writer))
                for text in {prompt.seeded(iteration), *(script.turns[0].content for script in scripts)}:
                    # The suite's own iterations come first, so a later one is only ever a last resort.
                    if iteration in self._setup.iterations or not found[on_one_line(text)][prompt.id]:
                        found[on_one_line(text)][prompt.id].append(iteration)
        return found

    def _kept(self, generation: Generation, match: Match, iteration: int) -> Generation:
        """Keep what it was asked, where that is not what its writer would be asked here."""
        own, asked = opening_of(self._writer, match.prompt, iteration), [list(each) for each in match.asked]
        is_own = asked == own or (len(asked) == 1 and on_one_line(asked[0][1]) == on_one_line(own[-1][1]))
        return generation if is_own else replace(generation, asked=asked)


def _own_iteration(row: OutputRow, match: Match, counts_from_zero: bool) -> int | None:
    if row.choice:
        return None
    if row.iteration is not None:
        return row.iteration + counts_from_zero
    return match.iterations[0] if match.iterations and REQUEST_ID.fullmatch(row.request_id) else None


def _lacks_modifier(match: Match, iteration: int) -> bool:
    modifiers = match.prompt.modifiers
    if not (modifiers and match.asked):
        return False
    return on_one_line(modifiers[(iteration - 1) % len(modifiers)]) not in on_one_line(match.asked[-1][1])


def on_one_line(text: str) -> str:
    return " ".join(text.split())
