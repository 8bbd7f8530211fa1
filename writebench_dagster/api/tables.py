"""Read the tables and the ledger as DataFrames."""

from dataclasses import fields

import pandas as pd

from writebench_dagster.config.load import Settings
from writebench_dagster.results.frames import history_frame, stage_frame
from writebench_dagster.store.ledger import CallRow
from writebench_dagster.store.rows import STAGE_ROWS
from writebench_dagster.suites.registry import kind_of
from writebench_dagster.workspace.opened import OpenWorkspace


def table_frame(settings: Settings, stage: str, suite: str | None, everything: bool) -> pd.DataFrame:
    with OpenWorkspace(settings) as workspace:
        return (history_frame if everything else stage_frame)(workspace.setup(suite), STAGE_ROWS[stage])


def calls_frame(settings: Settings, suite: str | None) -> pd.DataFrame:
    if suite is not None:
        kind_of(settings.config, suite)  # `score` and `env` also pay for suites that are switched off
    with OpenWorkspace(settings) as workspace:
        calls = [call for call in workspace.store.ledger.listed() if suite in (None, call.suite)]
    frame = pd.DataFrame(map(vars, calls), columns=[each.name for each in fields(CallRow)])
    numbers = ("at", "cost_usd", "charged_usd", "latency", "input_tokens", "output_tokens")
    frame = frame.astype(dict.fromkeys(numbers, float))
    return frame.assign(at=pd.to_datetime(frame["at"], unit="s", utc=True))
