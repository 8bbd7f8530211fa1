"""What commands leave in Dagster's history, wherever the workspace is."""

import threading

import dagster as dg
import pytest

from tests.support.dagster_ui import instance_of, materialized, running_ui
from tests.support.workspace import Space, wait_until

TWINS = ("w-50-a", "w-50-b")
ODD_FOLDERS = ["My%20Board", "which is best?", "#1 é; 100%"]


@pytest.mark.slow
def test_a_purchase_of_matchups_is_recorded(space):
    space.configure(TWINS, limit=8, pairwise_calls=12).run()
    # A fault in another suite is no reason to leave what was paid for unpublished.
    space.configure(
        TWINS,
        suites={
            "creative": {"iterations": 1, "limit": 8, "pairwise_calls": 12},
            "voice": {"folder": "absent"},
        },
    )
    with instance_of(space) as instance:
        before = {
            stage: len(materialized(instance, stage)) for stage in ("drafts", "matchups", "leaderboard")
        }
        assert space.json("compare", *TWINS, "--budget", 1)["calls"] > 0
        new = {stage: materialized(instance, stage)[count:] for stage, count in before.items()}
    assert new == {"drafts": [], "matchups": ["1|w-50-b"], "leaderboard": [None]}


@pytest.mark.slow
def test_an_import_is_recorded_once(space, tmp_path):
    space.configure(iterations=2).run()
    space.cli("export", "--out", tmp_path / "files")
    other, every = Space(tmp_path / "other"), ["1|w-30", "1|w-70", "2|w-30", "2|w-70"]
    for _ in range(2):
        other.cli("import", tmp_path / "files")
        with instance_of(other) as instance:
            assert sorted(instance.get_dynamic_partitions("creative_models")) == ["w-30", "w-70"]
            assert [sorted(materialized(instance, stage)) for stage in ("drafts", "judgments")] == [every] * 2
            assert materialized(instance, "prompts") == [None] and materialized(instance, "leaderboard")
    # The import's protocol wants both orders of each pair, so w-70's matchups are not complete.
    with instance_of(other) as instance:
        observed = instance.fetch_observations(dg.AssetKey(["creative", "matchups"]), 10).records
        assert (
            sorted([*materialized(instance, "matchups"), *(each.partition_key for each in observed)]) == every
        )


@pytest.mark.parametrize("folder", ODD_FOLDERS)
def test_any_folder_name_works_and_nothing_is_written_outside_it(tmp_path, provider, folder):
    space = Space(tmp_path / "home" / folder, provider.url).configure()
    assert (space.run()["calls"], space.run()["calls"]) == (22, 0)
    with instance_of(space) as instance:
        assert sorted(materialized(instance, "drafts")) == ["1|w-30", "1|w-70"]
        assert (len(instance.get_runs()), instance.all_instigator_state()) == (1, [])
    assert [path.name for path in space.root.parent.iterdir()] == [folder]


def test_a_watcher_of_the_event_log_hears_of_each_event_while_the_writer_lives(space):
    space.configure(["w-30"]).run()
    heard = threading.Event()
    with instance_of(space) as ui, instance_of(space) as writer:
        (run,) = writer.get_runs()
        cursor = ui.get_records_for_run(run.run_id).cursor
        ui.watch_event_logs(run.run_id, cursor, lambda *_: heard.set())
        writer.report_engine_event("Still here.", run)
        assert heard.wait(30)


@pytest.mark.slow
def test_the_ui_and_its_daemon_work_in_an_oddly_named_folder(tmp_path, provider):
    space = Space(tmp_path / "home" / "which is My%20best?", provider.url)
    space.configure(top={"budget_usd": 1, "automation": {"new_models": True}})
    with running_ui(space):
        wait_until((space.root / "report" / "index.html").exists, 300, "the report")
    assert list(space.board()) == ["w-70", "w-30"]
    assert {path.name for path in space.root.parent.iterdir()} == {space.root.name, "ui.log"}
