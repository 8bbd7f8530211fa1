"""What each figure means. The report's pages and docs/figures.md take their words from these."""

from dataclasses import dataclass
from typing import Literal

SCORE_SCALE, POINTS, SHARE, COUNT = "0 to 100", "points of score", "0 to 100%", "a count"
DOLLARS, PER_THOUSAND = "dollars", "per 1,000 words"


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    scale: str
    better: Literal["higher", "lower", "neither"] = "higher"
    on_board: bool = False  # for a suite's own figures: whether a terminal's board has room for it

    @property
    def reading(self) -> str:
        """The scale and the direction, as a sentence."""
        direction = "" if self.better == "neither" else f"; {self.better} is better"
        return f"{self.scale[0].upper()}{self.scale[1:]}{direction}."


def _count(name: str, meaning: str) -> Figure:
    return Figure(name, meaning, COUNT, "lower")


def score_figure(of_a_draft: str, scale: str = SCORE_SCALE) -> Figure:
    """Add to a suite's sentence on one draft's score how those become a model's."""
    of_a_model = (
        "A model's score is the mean over its drafts of each prompt, and then over the prompts. A missing "
        "score is estimated from the others. An empty or refused draft scores 0, unless the board's notes "
        "say that it is left out."
    )
    return Figure("Score", f"{of_a_draft} {of_a_model}", scale)


# By the key that a board's row has for it. An interval's ends go by the figure's own key.
COMMON_FIGURES = {
    "rank": Figure(
        "Rank",
        "The place on the board: by Elo where judges compare pairs, and otherwise by score. Its interval "
        "is the places that the model could hold. A tie is tested on the difference between two models, so "
        "overlapping bars need not be a tie.",
        "a place, from 1",
        "lower",
    ),
    "elo": Figure(
        "Elo",
        "Strength in matchups against the other models. Only differences count: a model that is 147 ahead "
        "takes 70% of the points.",
        "a rating, centred on 1500",
    ),
    "score": score_figure("A draft's score is the mean of the judges' scores."),
    "elo_norm": Figure(
        "Elo norm", "Elo, moved and stretched so that chosen models have fixed values.", "a rating"
    ),
    "elo_controlled": Figure(
        "Elo controlled", "Elo, with the judges' taste for length and Markdown taken out.", "a rating"
    ),
    "glicko": Figure("Glicko", "The Glicko-2 rating from the same matchups.", "a rating, centred on 1500"),
    "group": Figure(
        "Group", "Models that matchups link share a group. Only group 1 is ranked.", "a number", "neither"
    ),
    "genres": Figure(
        "Genres", "The score on each genre's prompts alone, with its interval.", "that of the score"
    ),
    "cost_per_draft_usd": Figure(
        "Cost per draft",
        "What one draft cost to write, on average. Judging is not counted.",
        DOLLARS,
        "lower",
    ),
    "slop": Figure(
        "Slop",
        "How often it uses words and phrases that models overuse. Phrases count extra.",
        PER_THOUSAND,
        "lower",
    ),
    "repetition": Figure(
        "Repetition", "How often it reuses phrases from one prompt to another.", PER_THOUSAND, "lower"
    ),
    "length": Figure("Length", "The mean length of a model's drafts.", "characters", "neither"),
    "drafts": Figure("Drafts", "The drafts in hand.", COUNT, "neither"),
    "empty": _count("Empty", "Drafts that hold nothing."),
    "refused": _count("Refused", "Prompts that the model refused."),
    "looping": _count("Looping", "Drafts that get stuck and repeat themselves."),
    "copied": _count("Copied", "Drafts that hand back their prompt or an example."),
    "failed": _count("Failed drafts", "Drafts that are empty, refused, looping or copied."),
    "cut_off": _count("Cut off", "Drafts that ran into the limit on output, and were judged as they are."),
    "judged": Figure("Judged", "The scores in hand, shown beside the number expected.", COUNT),
    "expected": Figure("Expected", "One score for each draft and each judge.", COUNT, "neither"),
    "unreadable": _count("Unreadable replies", "Judges' replies that were paid for and could not be used."),
    "matchups": Figure(
        "Matchups",
        "The matchups that it has played against the other models on the board.",
        COUNT,
        "neither",
    ),
    "pairs_judged": Figure(
        "Pairs judged", "Verdicts in hand against models that joined the board earlier.", COUNT, "neither"
    ),
    "pairs_expected": Figure("Pairs expected", "The pairs chosen against those models.", COUNT, "neither"),
    "writing_cost_usd": Figure("Writing", "What all of its drafts cost to write.", DOLLARS, "lower"),
    "judging_cost_usd": Figure(
        "Judging",
        "What it cost to judge its drafts, and its pairs with models that joined the board earlier.",
        DOLLARS,
        "neither",
    ),
    "cost_usd": Figure("Spent", "Writing and judging together. It is no guide to price.", DOLLARS, "neither"),
}
