"""Simulated writers and judges, driving the product's own scheduler. Units are points of true strength."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating.inputs import (
    Batch,
    Bools,
    Floats,
    Ints,
    Pairs,
    Pieces,
    Protocol,
    Verdicts,
    style_of,
)
from writebench_dagster.rating.schedule import next_batches

CRITERION_WEIGHTS = np.array([1, 1, 1, 1, 1, 1, 2, 2, 2])
_DOUBLING = style_of(np.array([2.0]), np.array([1.0]))  # of each measure, from a length of 1 and no marks


@dataclass(frozen=True)
class World:
    """Standard deviations, unless the name says otherwise."""

    prompts: int = 96
    iterations: int = 1
    strength_range: tuple[float, float] = (500, 1700)
    interaction: float = 160  # of quality, per model and prompt
    draft: float = 145
    rubric_bias: float = 160  # per model
    rubric_prompt_noise: float = 95
    rubric_draft_noise: float = 145
    rubric_sees_drafts: bool = True
    linear_rubric: bool = False
    position: float = 60  # the bonus for being shown first
    position_by_prompt: float = 0
    judge_noise: float = 200
    lasting_share: float = 0.5  # of that noise's variance: what stays with two drafts in either order
    criterion_noise: float = 150
    saturating: bool = False
    heavy_tails: bool = False
    judge_scales: tuple[float, ...] = (1.0,)  # one for each judge of the panel
    length_by_model: float = 0.3  # of the logarithm
    length_by_draft: float = 0.2
    length_taste: float = 0  # the pairwise judge's bonus for twice the length
    markdown_taste: float = 0  # and for twice the Markdown


# As measured on EQ-Bench 3's verdicts: more noise, none of it lasting, and a bias that follows the prompt.
REAL_JUDGE = World(
    interaction=92,
    draft=92,
    position=25,
    position_by_prompt=150,
    judge_noise=300,
    lasting_share=0,
    criterion_noise=154,
    saturating=True,
)


class Board:
    """Models with known strengths, and the evidence gathered on those that have arrived."""

    def __init__(self, world: World, strengths: Floats, seed: int, twins: bool = False) -> None:
        """With `twins`, the last two models are equally steady, and the rubric misjudges them alike."""
        self.world, self.strengths = world, strengths
        self.rng = rng = np.random.default_rng(seed)
        n = len(strengths)
        self.shape = (n, world.prompts, world.iterations)
        spread = np.exp(rng.normal(-0.09, 0.3, (n, 1, 1)))
        if twins:
            spread[-1] = spread[-2]
        quality = strengths[:, None, None] + spread * self._scatter(world.interaction, world.draft)
        fresh = strengths[:, None, None] + spread * self._scatter(world.interaction, world.draft)
        seen = quality if world.rubric_sees_drafts else fresh
        bias = rng.normal(0, world.rubric_bias, (n, 1, 1))
        if twins:
            bias[-1] = bias[-2]
        seen = seen + bias + self._scatter(world.rubric_prompt_noise, world.rubric_draft_noise)
        score = (
            np.clip(15 + seen / 25, 0, 100)
            if world.linear_rubric
            else 100 / (1 + np.exp(0.87 - 0.0018 * seen))
        )
        self.quality, self.score = quality.ravel(), score.ravel()
        self.index = np.indices(self.shape).reshape(3, -1)
        habits = np.random.default_rng([seed, 2])
        self.position = habits.normal(world.position, world.position_by_prompt, world.prompts)
        by_model = habits.normal(0, world.length_by_model, (n, 1, 1))
        length = 8.5 + by_model + habits.normal(0, world.length_by_draft, self.shape)
        marks = habits.poisson(np.exp(habits.normal(0.5, 1, (n, 1, 1))), self.shape)
        self.style = style_of(np.exp(length.ravel()), marks.ravel())
        self.n_models = 0
        self.verdicts, self.recorded = Verdicts.none(), Pairs.none()
        self.tastes: dict[tuple[int, int, int], float] = {}

    @property
    def pieces(self) -> Pieces:
        end = self.n_models * self.world.prompts * self.world.iterations
        model, prompt, iteration = self.index[:, :end]
        return Pieces(model, prompt, iteration + 1, self.score[:end], self.style[:end])

    def pad(self, original: int, copy: int) -> None:
        """Make one model's drafts another's, at twice the length."""
        own, copied = (self.index[0] == model for model in (original, copy))
        self.quality[copied], self.score[copied] = self.quality[own], self.score[own]
        self.style[copied] = self.style[own] + [np.log(2), 0]
        self.strengths[copy] = self.strengths[original]

    def arrive(self, count: int, protocol: Protocol, quota: int = 96) -> int:
        """Add the next models at once, and return the number of rounds that their matchups took."""
        self.n_models += count
        return self.run(protocol, dict.fromkeys(range(self.n_models - count, self.n_models), quota))

    def run(self, protocol: Protocol, wanted: Mapping[int, int], usable: Bools | None = None) -> int:
        pieces, rounds = self.pieces, 0
        usable = np.ones(len(pieces.model), dtype=bool) if usable is None else usable
        while batches := next_batches(
            protocol, self.n_models, pieces, self.verdicts, self.recorded, wanted, usable
        ):
            self.play(batches)
            rounds += 1
        return rounds

    def play(self, batches: Iterable[Batch]) -> None:
        new = np.array([(*pair, batch.owner, batch.round) for batch in batches for pair in batch.pairs]).T
        self.recorded = Pairs(*map(np.concatenate, zip(vars(self.recorded).values(), new, strict=True)))
        for judge in range(len(self.world.judge_scales)):
            taste = np.array([self._taste(judge, a, b) for a, b in new[:2].T.tolist()])
            columns = (
                new[0],
                new[1],
                np.full(len(taste), judge),
                self.outcomes(new[0], new[1], taste, judge),
            )
            self.verdicts = Verdicts(
                *map(np.concatenate, zip(vars(self.verdicts).values(), columns, strict=True))
            )

    def outcomes(self, first: Ints, second: Ints, taste: Floats, judge: int = 0) -> Floats:
        """`taste` is the part of the judge's noise that stays with two drafts in either order."""
        world = self.world
        gap = self.quality[first] - self.quality[second] + self.position[self.index[1, first]] + taste
        doublings = (self.style[first] - self.style[second]) / _DOUBLING
        gap = gap + doublings @ [world.length_taste, world.markdown_taste]
        passing = world.judge_noise * np.sqrt(1 - world.lasting_share)
        gap = world.judge_scales[judge] * (gap + self._noise(passing, gap.shape))
        seen = gap[:, None] + self.rng.normal(0, world.criterion_noise, (len(gap), len(CRITERION_WEIGHTS)))
        size = np.abs(seen) / 200
        pluses = np.clip(np.ceil(3.3 * np.tanh(size) if world.saturating else size), 1, 5)
        return 0.5 + (np.sign(seen) * pluses) @ CRITERION_WEIGHTS / 120

    def _taste(self, judge: int, a: int, b: int) -> float:
        key = (judge, min(a, b), max(a, b))
        if key not in self.tastes:
            lasting = self.world.judge_noise * np.sqrt(self.world.lasting_share)
            self.tastes[key] = float(self._noise(lasting, ()))
        return self.tastes[key] if a < b else -self.tastes[key]

    def _scatter(self, per_prompt: float, per_draft: float) -> Floats:
        return self._noise(per_prompt, (*self.shape[:2], 1)) + self._noise(per_draft, self.shape)

    def _noise(self, deviation: float, shape: tuple[int, ...]) -> Floats:
        if self.world.heavy_tails:
            return deviation * self.rng.standard_t(4, shape) / np.sqrt(2)
        return self.rng.normal(0, deviation, shape)


def anchored_board(world: World, n_models: int, seed: int) -> Board:
    """Anchors at 1500 and 200 arrive first, then models of uniform strength."""
    others = np.random.default_rng([seed, 1]).uniform(*world.strength_range, n_models - 2)
    return Board(world, np.concatenate([[1500.0, 200.0], others]), seed)
