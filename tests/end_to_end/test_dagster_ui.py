"""Operating it from Dagster, against the real webserver and daemon."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from tests.support.dagster_ui import PATIENCE, instance_of, materialized, running_ui
from tests.support.provider import error
from tests.support.workspace import priced, wait_until
from writebench_dagster import Workspace

pytestmark = pytest.mark.slow
DRAFTS = dg.AssetKey(["creative", "drafts"])
SIZE = {"limit": 4, "iterations": 2, "pairwise_calls": 6}


def launch(page, button, choices=None):
    """Open the partition dialog, pick one iteration and one model or else all, and launch."""
    page.get_by_role("button", name=button).first.click()
    title, confirm = (
        page.get_by_text("Launch runs to materialize"),
        page.get_by_role("button", name="Confirm"),
    )
    title.or_(confirm).wait_for()
    if confirm.is_visible():  # the sensor has not materialized the prompts yet
        confirm.click()
    dialog = page.get_by_role("dialog").last
    go = dialog.get_by_role("button", name="Launch")

    def choose_all():
        """Again if need be, since the dialog resets when its partitions have loaded."""
        for every in dialog.get_by_role("button", name="All", exact=True).all():
            every.click()
        page.wait_for_timeout(1000)
        return go.is_enabled()

    for choice in choices or ():
        dialog.get_by_text("Select a partition or create one").first.click()
        page.get_by_text(choice, exact=True).filter(visible=True).last.click()
        title.click()
    if not choices:
        wait_until(choose_all)
    go.click()
    title.wait_for(state="hidden")


def board_of(space):
    path = space.root / ".writebench/boards/creative/latest.json"
    return space.board() if path.exists() else {}


def test_one_partition_everything_and_a_new_panel_by_clicks(space, provider, page):
    models = ["w-30", "w-70", "w-50"]
    space.configure(models, ["judge-a"], **SIZE)
    with running_ui(space) as ui, instance_of(space) as instance:
        page.goto(f"{ui.url}/assets/creative/drafts")
        launch(page, "Materialize", ("2", "w-70"))
        assert wait_until(lambda: materialized(instance, "drafts"), PATIENCE) == ["2|w-70"]
        assert provider.count() == provider.count("draft", "w-70") == 4

        page.goto(f"{ui.url}/locations/writebench/asset-groups/creative")
        launch(page, "Materialize all")
        wait_until(lambda: len(set(materialized(instance, "matchups"))) == 6, PATIENCE, "all matchups")
        wait_until(
            lambda: [row["rank"] for row in board_of(space).values()] == [1, 2, 3], PATIENCE, "the board"
        )
        assert [provider.count(kind) for kind in ("draft", "rubric", "pair")] == [24, 24, 12]

        provider.forget()
        space.configure(models, ["judge-a", "judge-b", "judge-c"], **SIZE)
        page.goto(f"{ui.url}/locations/writebench/jobs/creative_panel_backfill")
        launch(page, "Materialize all")
        wait_until(
            lambda: [row["judged"] for row in board_of(space).values()] == [24] * 3, PATIENCE, "the backfill"
        )
        assert [provider.count(kind) for kind in ("draft", "rubric", "pair")] == [0, 2 * 24, 12 * 2 // 3]
        assert not [run for run in ui.runs() if run["status"] == "FAILURE"]


def test_a_night_publishes_one_board_and_terminate_waits_for_a_slow_reply(space, provider):
    provider.respond = lambda call: (
        error(500, "down") if call.model == "w-50" and provider.count() > 3 else None
    )
    models, top = (
        [priced(model, max_tokens=200) for model in ("w-50", "w-30", "w-70", "w-90")],
        {"budget_usd": 5},
    )
    space.configure(models[:2], **SIZE).run(status=3)
    provider.respond, provider.latency = lambda call: None, 4  # so that the sensor ticks between stages
    provider.forget()
    space.configure(models[:3], top=top, **SIZE)
    with running_ui(space) as ui, instance_of(space) as instance:
        assert "failed_calls" in [run["tags"].get("writebench/cause") for run in ui.runs()]

        def arm():
            """Set the schedule to the next minute, and say whether it ticked."""
            moment = (datetime.now(UTC) + timedelta(seconds=80)).replace(second=0)
            automation = {"nightly": True, "time": f"{moment:%H:%M}", "timezone": "UTC"}
            space.configure(models[:3], top=top | {"automation": automation}, **SIZE)
            wait_until(
                lambda: provider.count() or datetime.now(UTC) > moment + timedelta(seconds=90), PATIENCE
            )
            return provider.count()

        assert provider.count() == 0
        assert arm() or arm()  # a busy machine may load the first edit too late
        wait_until(lambda: "w-70" in board_of(space) and ui.is_idle(), PATIENCE, "the board")
        assert [(row["rank"], row["judged"]) for row in space.board().values()] == [(1, 8), (2, 8), (3, 8)]
        assert provider.count("draft", "w-70") == 8 and provider.count("draft", "w-30") == 0
        assert materialized(instance, "drafts").count("1|w-30") == 1
        nightly = [run for run in ui.runs() if "dagster/schedule_name" in run["tags"]]
        assert len(nightly) == 2 and len({run["tags"]["writebench/budget"] for run in nightly}) == 1
        _, night = space.json("leaderboard", "--history")
        assert "w-70" in night["new"] and "w-50" in night["new"] + night["changed"]
        assert night["spend_usd"] == pytest.approx(0.01 * provider.count("draft"))

        provider.forget()
        provider.latency = 35
        unattended = top | {"automation": {"new_models": True}}
        space.configure(models, top=unattended, endpoint={"concurrency": 1}, **SIZE)
        wait_until(provider.count, PATIENCE, "the sensor's run")
        (run,) = (run for run in ui.runs() if run["tags"].get("dagster/sensor_name") == "creative_new_models")
        ui.terminate(run["runId"])
        wait_until(lambda: instance.get_run_by_id(run["runId"]).is_finished, PATIENCE, "the run to end")
        assert instance.get_run_by_id(run["runId"]).tags["writebench/cause"] == "cancelled"
        assert provider.count() == 1 and provider.calls[0].answered
        assert any("Waiting for 1 call in flight" in e.user_message for e in instance.all_logs(run["runId"]))

        provider.latency = 0
        again = ui.re_execute(run["runId"])
        wait_until(lambda: instance.get_run_by_id(again).is_success, PATIENCE, "the run to be repeated")
        assert "writebench/cause" not in instance.get_run_by_id(again).tags and provider.count("draft") == 8


BACKFILL = """mutation{launchPartitionBackfill(backfillParams:{allPartitions:true,selector:{
partitionSetName:"creative_refresh_partition_set",repositorySelector:{repositoryLocationName:"writebench",
repositoryName:"__repository__"}}}){... on LaunchBackfillSuccess{backfillId}}}"""
BACKFILL_PAGE = """query($id:String!){partitionBackfillOrError(backfillId:$id){... on PartitionBackfill{
status error{message} partitionStatusCounts{runStatus count}}}}"""


def test_partitions_tell_the_truth_and_ctrl_c_waits_for_a_slow_reply(space, provider):
    provider.respond = lambda call: error(401, "Incorrect API key") if call.headers.get("x-lab") else None
    top = {"providers": {"other": {"base_url": provider.url, "headers": {"x-lab": "other"}}}}
    models = ["w-30", {"id": "w-50", "provider": "other"}, "w-70"]
    space.configure(models, top=top, **SIZE)
    with running_ui(space, "--host", "localhost") as ui, instance_of(space) as instance:
        wait_until(lambda: len(instance.get_dynamic_partitions("creative_models")) == 3, PATIENCE)
        backfill = ui.query(BACKFILL)["launchPartitionBackfill"]["backfillId"]
        wait_until(lambda: board_of(space) and ui.is_idle(), PATIENCE, "the board")
        shown = ui.query(BACKFILL_PAGE, id=backfill)["partitionBackfillOrError"]
        counts = {
            each["runStatus"]: each["count"] for each in shown["partitionStatusCounts"] if each["count"]
        }
        assert counts == {"SUCCESS": 4, "FAILURE": 2} and "key" in shown["error"]["message"]
        assert ui.partitions("drafts") == (4, 2)
        assert all(ui.is_synced(stage, "2|w-70") for stage in ("drafts", "judgments", "matchups"))

        def green():
            return {key for key in instance.get_materialized_partitions(DRAFTS) if key.startswith("1|")}

        provider.forget()
        space.configure([{"id": "w-30", "temperature": 1.3}, {"id": "w-70", "name": "renamed"}], **SIZE)
        wait_until(lambda: "1|renamed" in green() and "1|w-30" not in green(), PATIENCE, "the statuses")
        assert ui.partitions("drafts") == (2, 0) and provider.count() == 0

        provider.latency = 35
        ui.query(BACKFILL)
        wait_until(lambda: provider.in_flight, PATIENCE, "a call")
    assert "in flight" in ui.said and all(call.answered for call in provider.calls)
    assert len(Workspace(space.root).calls().query("name == 'w-30'")) == 8 + provider.count()
    assert "lost" not in space.ledger("state")
