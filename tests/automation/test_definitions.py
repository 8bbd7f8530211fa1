"""The definitions, as another deployment and the daemon see them."""

import subprocess
import sys
from datetime import UTC, datetime

import dagster as dg
import pytest

from tests.suites.task.simulated import judge, support
from tests.support.dagster_ui import instance_of, materialized
from tests.support.provider import completion
from tests.support.workspace import REPOSITORY, priced
from writebench_dagster.assets.names import RANGE_END, RANGE_START
from writebench_dagster.definitions import build_definitions
from writebench_dagster.workspace.opened import OpenWorkspace

FIVE = {
    name: {"limit": 2, "iterations": 1}
    for name in ("creative", "longform", "elements", "creativity", "voice")
}
STAGES = ["prompts", "drafts", "judgments", "matchups", "ratings", "leaderboard", "audit", "report"]


def tick(definitions, instance, name, day=1):
    moment = datetime(2027, 1, day, 2, tzinfo=UTC)
    # Left open, the context would leave its instance behind as Dagster's current one.
    with dg.build_schedule_context(
        instance, moment, resources=definitions.resources, repository_def=definitions.get_repository_def()
    ) as context:
        return definitions.resolve_schedule_def(name).evaluate_tick(context)


def execute(definitions, instance, job, tags):
    return definitions.resolve_job_def(job).execute_in_process(
        instance=instance, tags=tags, raise_on_error=False
    )


def test_two_workspaces_merge_with_foreign_definitions_and_load_without_keys(space, provider):
    @dg.asset(key=["creative", "drafts"])
    def theirs():
        return 1

    foreign = dg.Definitions(
        assets=[theirs],
        jobs=[dg.define_asset_job("creative_refresh", [theirs])],
        resources={"writebench_store": "theirs"},
        executor=dg.multiprocess_executor,
    )
    keyless = space.root / "keyless"
    type(space)(keyless).configure([{"id": "gpt-4.1-mini", "provider": "openai"}], suites=FIVE)
    space.configure(top={"budget_usd": 1})
    ours = build_definitions(space.root / "writebench.toml", prefix="lab")
    merged = dg.Definitions.merge(foreign, ours, build_definitions(keyless, prefix="other"))
    dg.Definitions.validate_loadable(merged)
    keys = {key.to_user_string() for key in merged.resolve_asset_graph().get_all_asset_keys()}
    expected = {f"other/{suite}/{stage}" for suite in FIVE for stage in STAGES}
    assert keys == {"creative/drafts", *(f"lab/creative/{stage}" for stage in STAGES), *expected}
    assert merged.resolve_job_def("lab_creative_refresh").executor_def is dg.in_process_executor
    running = [
        each.name for each in (*ours.sensors, *ours.schedules) if each.default_status.value == "RUNNING"
    ]
    assert running == ["lab_creative_republish", "lab_creative_batches"]

    with dg.instance_for_test() as instance:
        (request,) = tick(merged, instance, "lab_creative_nightly").run_requests
        result = execute(merged, instance, "lab_creative_refresh", request.tags)
        assert result.success and instance.get_dynamic_partitions("lab_creative_models") == ["w-30", "w-70"]
        shown = result.asset_materializations_for_node("lab_creative_calls")[0].metadata
        assert [shown[name].value for name in ("rows", "calls", "reused", "failed", "cost_usd")] == [
            4,
            4,
            0,
            0,
            0,
        ]
        assert len(shown["preview"].records) == 3
        assert all(check.passed for check in result.get_asset_check_evaluations())
        assert not tick(merged, instance, "lab_creative_nightly").run_requests
        assert "budget_usd" in tick(merged, instance, "other_creative_nightly").skip_message
    assert list(space.board()) == ["w-70", "w-30"]


def test_two_tasks_and_creative_side_by_side(space, provider):
    blurbs = {
        "kind": "task",
        "prompts": "tickets.csv",
        "template": "Sell this: {ticket}",
        "pairwise_calls": 0,
    }
    support(space, others={"product-blurbs": blurbs, "creative": {"limit": 2}})
    provider.respond = judge
    definitions = build_definitions(space.root)
    assert definitions.resolve_asset_graph().all_group_names == {"support", "product_blurbs", "creative"}
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("product_blurbs_models", ["w-30", "w-70"])
        both = {RANGE_START: "1|w-30", RANGE_END: "1|w-70"}
        assert execute(definitions, instance, "product_blurbs_refresh", both).success
    assert provider.count("draft") == 12 and all("Sell this" in call.text for call in provider.calls)
    assert list(space.board("--suite", "product-blurbs")) == ["w-70", "w-30"]
    assert (space.root / "report" / "product-blurbs" / "index.html").is_file()


def test_no_board_is_published_while_another_process_is_at_work(space):
    space.configure().run()
    space.configure(["w-30"])
    with instance_of(space) as instance, OpenWorkspace.at(space.root / "writebench.toml") as other:
        with other.store.working_on("creative"):
            assert execute(build_definitions(space.root), instance, "creative_publish", {}).success
        assert len(space.json("leaderboard", "--history")) == 1
        execute(build_definitions(space.root), instance, "creative_publish", {})
    assert list(space.board()) == ["w-30"]


def test_a_false_in_the_config_wins_over_the_switch_in_the_ui(space):
    space.configure(top={"budget_usd": 1, "automation": {"nightly": False}})
    with dg.instance_for_test() as instance:
        assert (
            "nightly = false"
            in tick(build_definitions(space.root), instance, "creative_nightly").skip_message
        )


def test_a_panel_backfill_names_a_model_with_no_drafts_and_going_back_is_up_to_date(space):
    space.configure().run()
    space.configure(["w-30", "w-70", "w-new"], ["judge-new"])
    with instance_of(space) as instance:
        instance.add_dynamic_partitions("creative_models", ["w-new"])
        everyone = {RANGE_START: "1|w-30", RANGE_END: "1|w-new"}
        result = execute(build_definitions(space.root), instance, "creative_panel_backfill", everyone)
        said = " ".join(event.user_message for event in instance.all_logs(result.run_id))
        assert result.success and "Skipped for want of drafts: w-new" in said
        result = execute(build_definitions(space.configure().root), instance, "creative_publish", {})
    assert all(check.passed for check in result.get_asset_check_evaluations())


@pytest.mark.slow
def test_a_night_shares_one_budget_and_the_next_night_goes_on(space, provider):
    first, last = (priced(name, max_tokens=200) for name in ("w-30", "w-70"))
    space.configure(["w-50"]).run()
    space.configure([first, "w-50", last], top={"budget_usd": 0.06})
    provider.forget()
    definitions = build_definitions(space.root)
    with dg.instance_for_test() as instance:
        for day, drafts, causes in ((1, 6, [None, "budget"]), (2, 8, [None])):
            requests = tick(definitions, instance, "creative_nightly", day).run_requests
            runs = [execute(definitions, instance, "creative_refresh", request.tags) for request in requests]
            assert provider.count("draft") == drafts
            assert [instance.get_run_by_id(run.run_id).tags.get("writebench/cause") for run in runs] == causes
    assert list(space.board()) == ["w-70", "w-50", "w-30"]


def test_a_range_wins_over_the_dimension_tags_that_a_job_backfill_adds(space):
    space.configure(["w-30", "w-70", "w-50"]).run()
    space.configure(["w-30", "w-70", "w-50"], ["judge-new"])
    tags = {RANGE_START: "1|w-70", RANGE_END: "1|w-50"}
    tags |= {"dagster/partition/model": "w-30", "dagster/partition/iteration": "1"}
    with instance_of(space) as instance:
        result = execute(build_definitions(space.root), instance, "creative_panel_backfill", tags)
        assert sorted(materialized(instance, "matchups", result.run_id)) == ["1|w-50", "1|w-70"]
    assert set(space.table("judgments").query("judge == 'judge-new'").model) == {"w-70", "w-50"}


def test_checks_warn_of_gaps_unreadable_replies_cut_off_drafts_and_islands(space, provider):
    def respond(call):
        if call.kind == "draft" and call.model == "w-30":
            return completion("[[q=0.3]] And then", "length")
        return "No verdict." if call.kind == "pair" else None

    provider.respond = respond
    space.configure().run(status=3)
    space.configure(["w-30", "w-70", "w-new"])
    with instance_of(space) as instance:
        result = execute(build_definitions(space.root), instance, "creative_publish", {})
    failed = (check for check in result.get_asset_check_evaluations() if not check.passed)
    found = {check.check_name: check.metadata["found"].value for check in failed}
    assert result.success
    assert found["whole_drafts"] == ["w-30: 4"]
    assert found["readable_replies"] == ["w-70: 6"]  # the judge is stopped after one wave
    assert found["coverage"] == ["w-new: it has not run", "w-70: 0 of 4 matchups"]
    assert found["connected"] == ["w-70", "w-30"]
    assert found["up_to_date"] == ["matchups 1|w-70", "drafts 1|w-new"]


@pytest.mark.slow
def test_a_clone_loads_through_workspace_yaml(tmp_path):
    command = [sys.executable, "-m", "dagster", "job", "list", "-w", REPOSITORY / "workspace.yaml"]
    assert "creative_panel_backfill" in subprocess.check_output(command, cwd=tmp_path, text=True)
