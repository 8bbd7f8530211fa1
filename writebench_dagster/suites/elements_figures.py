"""What the elements suite's figures mean, and how its score is made."""

from writebench_dagster.judging.graded import CRAFT_WEIGHT, TOP
from writebench_dagster.records import Assessment
from writebench_dagster.suites.figures import COUNT, SHARE, Figure, score_figure
from writebench_dagster.suites.working import WorkedStep

_GRADES = f"0 to {TOP:g}"

FIGURES = {
    "score": score_figure("A story's score is the power mean of the judges' scores."),
    "reward": Figure("Reward", "The power mean of Craft and Elements, as the original has it.", _GRADES),
    "craft": Figure("Craft", "The power mean of the eight grades for craft.", _GRADES, on_board=True),
    "element_fit": Figure(
        "Elements", "The power mean of the grades for weaving in the ten elements.", _GRADES, on_board=True
    ),
    "word_count_compliant": Figure(
        "In length", "The stories that have the length asked for. It changes no score.", SHARE, on_board=True
    ),
    "word_count": Figure("Words", "The mean length of a story.", "words", "neither"),
    "untagged": Figure(
        "Without story tags", "Replies that did not put the story between the tags asked for.", COUNT, "lower"
    ),
}
SCORE_RULES = [
    f"Each judge grades eight statements on craft and ten on the elements, from {_GRADES}.",
    "Each group's grades are joined by a power mean: the mean of their square roots, squared. A low grade "
    "therefore costs more than it would in a plain mean.",
    f"The reward is the power mean of the two groups, with craft weighing {CRAFT_WEIGHT:.0%}. The judge's "
    "score is ten times the reward.",
]


def working(found: Assessment) -> list[WorkedStep]:
    values = found.values
    return [
        *(WorkedStep(name, grade, 1) for name, grade in found.criteria.items()),
        WorkedStep("Craft: the power mean of Q1 to Q8", values["craft"]),
        WorkedStep("Elements: the power mean of the Q9 grades", values["element_fit"]),
        WorkedStep(
            f"Reward: ({CRAFT_WEIGHT:g} × √Craft + {1 - CRAFT_WEIGHT:g} × √Elements)²", values["reward"]
        ),
        WorkedStep("Times 10", found.score),
    ]
