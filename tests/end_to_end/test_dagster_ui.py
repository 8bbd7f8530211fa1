"""The three ways to operate it, against the real webserver and daemon."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.suites.task.simulated import judge, support
from tests.support.dagster_ui import PATIENCE, instance_of, materialized, running_ui
from tests.support.provider import error
from tests.support.workspace import wait_until

pytestmark = pytest.mark.slow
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


def test_a_nightly_tick_adds_one_model_and_retries_another_and_terminate_stops_the_calls(space, provider):
    provider.respond = lambda call: error(500, "down") if call.model == "w-50" else None
    space.configure(["w-50", "w-30"], **SIZE).run(status=3)
    provider.respond = lambda call: None
    provider.forget()
    models, top = ["w-50", "w-30", "w-70"], {"budget_usd": 5}
    space.configure(models, top=top, **SIZE)
    with running_ui(space) as ui, instance_of(space) as instance:
        assert "failed_calls" in [run["tags"].get("writebench/cause") for run in ui.runs()]

        def arm():
            """Set the schedule to the next minute, and say whether it ticked."""
            moment = (datetime.now(UTC) + timedelta(seconds=80)).replace(second=0)
            automation = {"nightly": True, "time": f"{moment:%H:%M}", "timezone": "UTC"}
            space.configure(models, top=top | {"automation": automation}, **SIZE)
            wait_until(
                lambda: provider.count() or datetime.now(UTC) > moment + timedelta(seconds=90), PATIENCE
            )
            return provider.count()

        assert provider.count() == 0
        assert arm() or arm()  # a busy machine may load the first edit too late
        wait_until(
            lambda: [row["rank"] for row in space.board().values()] == [1, 2, 3], PATIENCE, "the board"
        )
        assert (
            provider.count("draft", "w-50"),
            provider.count("draft", "w-70"),
            provider.count("draft"),
        ) == (8, 8, 16)
        assert materialized(instance, "drafts").count("1|w-30") == 1
        nightly = [run for run in ui.runs() if "dagster/schedule_name" in run["tags"]]
        assert len(nightly) == 2 and len({run["tags"]["writebench/budget"] for run in nightly}) == 1
        wait_until((space.root / "report" / "index.html").exists, PATIENCE, "the report")

        provider.forget()
        provider.latency = 2
        unattended = top | {"automation": {"new_models": True}}
        space.configure([*models, "w-90"], top=unattended, endpoint={"concurrency": 1}, **SIZE)
        wait_until(provider.count, PATIENCE, "the sensor's run")
        (run,) = (run for run in ui.runs() if run["tags"].get("dagster/sensor_name") == "creative_new_models")
        ui.terminate(run["runId"])
        made = provider.count()
        wait_until(lambda: instance.get_run_by_id(run["runId"]).is_finished, PATIENCE, "the run to end")
        assert instance.get_run_by_id(run["runId"]).tags["writebench/cause"] == "cancelled"
        assert provider.count() == provider.count("draft", "w-90") <= made + 1 < 8


def test_two_tasks_and_creative_side_by_side(space, provider, page):
    blurbs = {
        "kind": "task",
        "prompts": "tickets.csv",
        "template": "Sell this: {ticket}",
        "pairwise_calls": 0,
    }
    others = {"product-blurbs": blurbs, "creative": {"limit": 2, "pairwise_calls": 2}}
    support(space, others=others)
    provider.respond = lambda call: judge(call) if "The task: " in call.text else None
    space.run("--suite", "support", "--suite", "creative")
    provider.forget()
    with running_ui(space) as ui, instance_of(space) as instance:
        assert {f"{suite}/leaderboard" for suite in ("support", *others)} <= ui.assets()
        page.goto(f"{ui.url}/locations/writebench/asset-groups/product_blurbs")
        launch(page, "Materialize all")
        wait_until(
            lambda: materialized(instance, "report", suite="product-blurbs") and ui.is_idle(), PATIENCE
        )
    assert provider.count("draft") == 12 and all("Sell this" in call.text for call in provider.calls)
    for suite in ("support", *others):
        assert list(space.board("--suite", suite)) == ["w-70", "w-30"]
    assert (space.root / "report" / "product-blurbs" / "index.html").is_file()
