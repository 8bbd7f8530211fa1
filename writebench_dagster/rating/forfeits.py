"""What unanswered drafts cost a model: the lowest score, and the matchups that they would have had."""

from dataclasses import replace

import numpy as np

from writebench_dagster.rating.inputs import NO_JUDGE, Bools, Pieces, Verdicts

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and keep in step with no order of drafts


def with_failures(answers: Pieces, verdicts: Verdicts, failures: Pieces) -> tuple[Pieces, Verdicts]:
    """Append the unanswered drafts, which carry their score already, and the matchups that they forfeit."""
    failures = failures.select(_in_proportion(answers, failures))
    names = ("model", "prompt", "iteration", "score")
    pieces = Pieces(*(np.concatenate([getattr(answers, name), getattr(failures, name)]) for name in names))
    if answers.style is not None:
        unknown = np.full((len(failures.model), answers.style.shape[1]), np.nan)
        pieces = replace(pieces, style=np.concatenate([answers.style, unknown]))
    failed = np.arange(len(pieces.model)) >= len(answers.model)
    own, other = np.array(_forfeits(pieces, failed, verdicts), dtype=int).reshape(-1, 2).T
    return pieces, Verdicts(
        np.concatenate([verdicts.first, own]),
        np.concatenate([verdicts.second, other]),
        np.concatenate([verdicts.judge, np.full(len(own), NO_JUDGE)]),
        np.concatenate([verdicts.outcome, np.where(failed[other], 0.5, 0.0)]),
    )


def _in_proportion(answers: Pieces, failures: Pieces) -> Bools:
    """Count as large a share of a model's failures as has been scored of its answers.

    Otherwise a judge that is down would leave a model with nothing but its failures.
    """
    kept = np.zeros(len(failures.model), dtype=bool)
    for model in np.unique(failures.model):
        own, scores = np.flatnonzero(failures.model == model), answers.score[answers.model == model]
        share = np.isfinite(scores).mean() if len(scores) else 1
        kept[own[: round(share * len(own))]] = True
    return kept


def _forfeits(pieces: Pieces, failed: Bools, verdicts: Verdicts) -> list[tuple[int, int]]:
    """Give each failed draft as many matchups as its model's answers had, against the same opponents.

    A model that answered nothing meets in turn the others that have results of their own.
    """
    drafts: dict[tuple[int, int], list[int]] = {}
    for piece, place in enumerate(zip(pieces.model.tolist(), pieces.prompt.tolist(), strict=True)):
        drafts.setdefault(place, []).append(piece)
    first, second = pieces.model[verdicts.first], pieces.model[verdicts.second]
    proven = np.concatenate([first, second]) if len(first) else pieces.model[np.isfinite(pieces.score)]
    pairs = []
    for model in np.unique(pieces.model[failed]):
        is_own = pieces.model == model
        lost, answers = np.flatnonzero(is_own & failed), int((is_own & ~failed).sum())
        met = np.sort(np.concatenate([second[first == model], first[second == model]]))
        opponents = met if answers else np.setdiff1d(proven, [model])
        total = max(round(len(met) * len(lost) / max(answers, 1)), len(lost)) if len(opponents) else 0
        for turn in range(total):
            own, opponent = lost[turn % len(lost)], opponents[int(turn * _GOLDEN % 1 * len(opponents))]
            if theirs := drafts.get((opponent, pieces.prompt[own])):
                pairs.append((own, theirs[turn // len(lost) % len(theirs)]))
    return pairs
