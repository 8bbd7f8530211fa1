"""Read the tables and the ledger as DataFrames."""

from dataclasses import fields

import pandas as pd

from writebench_dagster.api.calls import list_calls
from writebench_dagster.config.load import Settings
from writebench_dagster.results.frames import history_frame, stage_frame
from writebench_dagster.store.call_list import CallRow
from writebench_dagster.store.rows import STAGE_ROWS
from writebench_dagster.workspace.opened import OpenWorkspace


def table_frame(settings: Settings, stage: str, suite: str | None, everything: bool) -> pd.DataFrame:
    with OpenWorkspace(settings) as workspace:
        return (history_frame if everything else stage_frame)(workspace.setup(suite), STAGE_ROWS[stage])


def calls_frame(settings: Settings, suite: str | None) -> pd.DataFrame:
    calls = [call for call in list_calls(settings, suite) if call.outcome != "unanswered"]
    frame = pd.DataFrame(map(vars, calls), columns=[each.name for each in fields(CallRow)])
    numbers = ("at", "cost_usd", "charged_usd", "latency", "input_tokens", "output_tokens")
    frame = frame.astype(dict.fromkeys(numbers, float))
    return frame.assign(at=pd.to_datetime(frame["at"], unit="s", utc=True))
