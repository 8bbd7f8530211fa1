"""The suites under their names as vf-eval environments."""

from collections.abc import Mapping
from typing import Any

from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.suites.elements import OPENROUTER_KEY, OPENROUTER_URL

ENVIRONMENTS = {"creative-writing": "elements", "check-creativity": "creativity"}


def environment_suite(environment: str) -> str:
    suite = ENVIRONMENTS.get(environment.replace("_", "-"))
    if suite is None:
        raise InputError(
            f"There is no environment called {environment!r}. {nearest(environment, ENVIRONMENTS)}"
        )
    return suite


def original_defaults(suite: str, variables: Mapping[str, str]) -> dict[str, Any]:
    """The original's arguments, where a suite's table would default to something else."""
    if suite != "elements":
        return {}
    key = {"judge_api_key_var": OPENROUTER_KEY} if variables.get(OPENROUTER_KEY) else {}
    return {"judge_base_url": OPENROUTER_URL, **key}
