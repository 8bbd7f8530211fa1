"""A workspace moves to Postgres and S3, and its runs survive the death of a Celery worker."""

import subprocess
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.cli.test_backup import restored
from tests.erasing.test_forget import OTHERS, SECRET, marked, traces
from tests.support.cluster import PASSWORD, postgres, seaweed, table_files
from tests.support.dagster_ui import PATIENCE, end_group, running_ui
from tests.support.workspace import Space, wait_until

pytestmark = pytest.mark.slow
SIZE = {"limit": 12, "iterations": 1, "pairwise_calls": 6}
CONCURRENCY = 3


def test_two_workers_finish_the_board_though_one_is_killed(tmp_path, space, provider):
    with ExitStack() as stack:
        database, bucket = stack.enter_context(postgres()), stack.enter_context(seaweed(tmp_path / "weed"))
        space.configure(["w-30"], **SIZE).run()
        local = space.board()
        storage = {"ledger_url": database, "tables_url": "s3://boards/team", "tables_options": bucket}
        space.configure(["w-30"], top={"storage": storage}, **SIZE)
        assert "writebench move" in space.cli("run", status=2).stderr
        assert "24 calls" in space.cli("move").stdout
        assert (space.run()["calls"], space.board()) == (0, local)

        provider.forget()
        provider.latency = 1
        top = {"storage": storage, "cluster": {}, "budget_usd": 5, "automation": {"new_models": True}}
        workers = []
        for place in (space, Space(tmp_path / "one", provider.url), Space(tmp_path / "two", provider.url)):
            place.configure(["w-30", "w-70", "w-50"], top=top, endpoint={"concurrency": CONCURRENCY}, **SIZE)
            if place is not space:  # each worker has a folder of its own, as on another machine
                log = stack.enter_context((place.root / "worker.log").open("w"))
                workers.append(
                    place.start(
                        "worker", "--runs", 1, stdout=log, stderr=subprocess.STDOUT, start_new_session=True
                    )
                )
                stack.callback(end_group, workers[-1])
                stack.callback(lambda log=log: print(open(log.name).read()[-3000:]))  # noqa: SIM115
        ui = stack.enter_context(running_ui(space))

        def both_are_calling():
            callers = [run for run in ui.runs() if ":" in run["tags"].get("writebench/caller", "")]
            provider.latency = 1 if len(callers) == 2 else 5  # so that neither ends before the other starts
            return len(callers) == 2 and any(call.answered for call in provider.calls)

        wait_until(both_are_calling, PATIENCE, "both workers")
        finished = {call.identity for call in provider.calls if call.answered}
        wait_until(
            lambda: provider.count() > len(finished) + CONCURRENCY
        )  # those replies are in the ledger by now
        end_group(workers[0])
        provider.latency = 0.05

        def is_complete():
            rows = space.board().values()
            return [(row["judged"], row["rank"]) for row in rows] == [(12, 1), (12, 2), (12, 3)] and (
                sum(row["pairs_judged"] for row in rows) == 12
            )

        wait_until(lambda: ui.is_idle() and is_complete(), PATIENCE, "the whole board")
        asked = Counter(call.identity for call in provider.calls)
        assert all(asked[identity] == 1 for identity in finished)
        assert len(asked) == 60 and provider.count() <= 60 + CONCURRENCY
        assert provider.most_in_flight == CONCURRENCY
        assert all("writebench/runner" in run["tags"] for run in ui.runs() if run["status"] == "FAILURE")
        assert "lost_process" in [run["tags"].get("writebench/cause") for run in ui.runs()]
        assert PASSWORD not in str(ui.query("{instance{info}}")) + (tmp_path / "one/worker.log").read_text()


def test_the_upkeep_commands_work_on_postgres_and_s3(tmp_path, space, provider):
    with postgres() as database, seaweed(tmp_path / "weed") as bucket:
        top = {
            "storage": {"ledger_url": database, "tables_url": "s3://boards/team", "tables_options": bucket}
        }
        provider.respond = marked
        space.configure([*OTHERS, SECRET], top=top).run()
        price = space.json("redo", "--model", "w-30", "--stage", "judgments", "--yes")
        assert space.run()["calls"] == price["calls"] == 4
        spent = space.json("calls", "--by", "stage")

        space.configure(OTHERS, top=top).cli("forget", SECRET["id"], "--yes")
        assert space.json("calls", "--by", "stage") == spent
        import s3fs

        objects = s3fs.S3FileSystem(**bucket).cat("boards/team", recursive=True)
        assert traces(b"".join(objects.values()) + space.stored_bytes(".")) == []
        assert traces(table_files(database)) == []

        space.cli("backup", tmp_path / "board.zip")
        copy, content = restored(tmp_path / "board.zip", tmp_path / "elsewhere")
        assert PASSWORD.encode() not in content and copy.run()["calls"] == 0
        assert copy.board() == space.board() and copy.json("calls", "--by", "stage") == spent
