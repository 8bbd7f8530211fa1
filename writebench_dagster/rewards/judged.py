"""A workspace's suite as a reward, through its judges, its ledger and its budget."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Any

from writebench_dagster.api.env_settings import config_table
from writebench_dagster.api.scorer import Scorer, lasting_terms
from writebench_dagster.config.load import CONFIG_NAME, Settings, settings_from
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import opinion_scores
from writebench_dagster.records import Piece
from writebench_dagster.rewards.base import RewardFunction
from writebench_dagster.rewards.creativity import training_creativity
from writebench_dagster.rewards.matching import PromptMatcher
from writebench_dagster.rewards.samples import TrainerSample
from writebench_dagster.suites.base import JudgedSuite, Suite
from writebench_dagster.suites.broken import FLOOR, unanswered_as
from writebench_dagster.suites.creativity import Creativity
from writebench_dagster.suites.environments import original_defaults
from writebench_dagster.suites.registry import suite_kinds

_TOP_SCORE = 100


class SuiteReward(RewardFunction):
    def __init__(self, name: str, root: Path, budget_usd: float | None, options: Mapping[str, Any]) -> None:
        self.__name__, self._root, self._options = name, root, dict(options)
        terms = lasting_terms(budget_usd)
        usd = self._settings.config.budget_usd if budget_usd is None else budget_usd
        # Under torchrun or accelerate every process makes a function of its own.
        processes = int(os.environ.get("WORLD_SIZE") or 1)
        self._terms = terms if usd is None else replace(terms, budget_usd=usd / processes)
        _ = self._matcher

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the budget. It reads the workspace again, so that no API key is ever pickled."""
        return {name: vars(self)[name] for name in ("__name__", "_root", "_options", "_terms")}

    @cached_property
    def _settings(self) -> Settings:
        name, root = self.__name__, self._root
        table = config_table(root)
        if not root.is_dir() or not (table or name == "elements"):
            raise InputError(
                f'There is no {CONFIG_NAME} in {root}, and only "creativity" and "elements" need none. '
                "Pass your workspace's folder as `workspace`, or run `writebench init`."
            )
        settings = settings_from(table, root)
        if name not in (known := {**settings.config.suites, **suite_kinds()}):
            raise InputError(f"There is no suite called {name!r}. {nearest(name, known)}")
        suites = table.get("suites", {})
        defaults = {} if settings.config.judges else original_defaults(name, settings.variables)
        own = defaults | suites.get(name, {}) | self._options
        source = f"{CONFIG_NAME} or the reward's options"
        return settings_from(table | {"suites": suites | {name: own}}, root, source)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._settings, self.__name__, self._terms)

    @cached_property
    def _matcher(self) -> PromptMatcher:
        return PromptMatcher(self._scorer.setup, self._scorer.warn_once)

    @property
    def _suite(self) -> Suite[Any]:
        return self._scorer.setup.suite

    def _score(
        self, samples: Sequence[TrainerSample], log: Callable[[str, float], None]
    ) -> list[float | None]:
        suite = self._suite
        if isinstance(suite, Creativity):
            return list(map(training_creativity, samples))
        pieces = [suite.from_text(*self._matcher.match(each), each.completion) for each in samples]
        batch = self._scorer.judge(pieces)
        scores = (
            opinion_scores(suite, batch.opinions) if isinstance(suite, JudgedSuite) else [None] * len(pieces)
        )
        rewards = [self._reward(piece, score) for piece, score in zip(pieces, scores, strict=True)]
        log(f"rewards/{self.__name__}/unscored", rewards.count(None) / len(rewards))
        log(f"rewards/{self.__name__}/spent_usd", batch.spent_usd)
        return rewards

    def _reward(self, piece: Piece, panel_score: float | None) -> float | None:
        if unanswered_as(self._suite, piece):
            return FLOOR
        if panel_score is None:  # the suite is scored in code
            assessment = self._suite.assess(piece, {})
            return assessment.score / _TOP_SCORE if assessment else None
        return None if isnan(panel_score) else float(panel_score) / _TOP_SCORE
