"""The sensor that collects batches and carries launches on."""

import dagster as dg
import pytest

from tests.support.dagster_ui import PATIENCE, instance_of, materialized, running_ui
from tests.support.provider import error
from tests.support.workspace import wait_until
from tests.tiers.test_batches import sizes
from writebench_dagster.definitions import build_definitions

BOTH = {"dagster/asset_partition_range_start": "1|w-30", "dagster/asset_partition_range_end": "1|w-70"}
LAUNCH = """mutation($tags:[ExecutionTag!]){launchRun(executionParams:{executionMetadata:{tags:$tags},
selector:{repositoryLocationName:"writebench",repositoryName:"__repository__",jobName:"creative_refresh"}})
{__typename}}"""
COUNTS = """{assetNodeOrError(assetKey:{path:["creative","drafts"]}){... on AssetNode{
partitionStats{numMaterialized numFailed numMaterializing}}}}"""


def tick(space):
    repository = build_definitions(space.root).get_repository_def()
    resources = repository.get_top_level_resources()
    with instance_of(space) as instance:
        context = dg.build_sensor_context(instance, repository_def=repository, resources=resources)
        return repository.get_sensor_def("creative_batches").evaluate_tick(context).run_requests


def test_the_sensor_goes_on_with_a_launch_on_its_own_terms_and_with_nothing_else(tiered):
    space = tiered().set_up(endpoint={"tier": "standard"})
    space.hosted.holds = True
    space.run("--no-wait", "--tier", "batch", "--budget", 7, "--model", "w-70", status=3)
    assert tick(space) == []
    space.hosted.finish()
    (request,) = tick(space)
    assert len(space.ledger("id")) == 4
    assert request.tags["writebench/budget"] == space.ledger("scope")[0]
    assert (request.tags["writebench/budget_usd"], request.tags["writebench/tier"]) == ("7.0", "batch")
    assert {request.tags[f"dagster/asset_partition_range_{end}"] for end in ("start", "end")} == {"1|w-70"}
    space.set_up(judges=["judge", "judge-new"], endpoint={"tier": "standard"})
    assert tick(space) == []


@pytest.mark.slow
def test_a_real_daemon_carries_a_launch_from_drafts_to_a_published_board(tiered):
    space = tiered().set_up(top={"budget_usd": 5})
    space.hosted.holds = True
    boards = space.root / ".writebench/boards/creative"
    with running_ui(space) as ui, instance_of(space) as instance:
        wait_until(
            lambda: len(instance.get_dynamic_partitions("creative_models")) == 2, PATIENCE, "partitions"
        )
        tags = [{"key": key, "value": value} for key, value in BOTH.items()]
        assert ui.query(LAUNCH, tags=tags)["launchRun"]["__typename"] == "LaunchRunSuccess"
        for batches in (2, 3, 4):
            wait_until(lambda n=batches: len(sizes(space)) == n and ui.is_idle(), PATIENCE, "the next batch")
            assert not (boards / "latest.json").exists()
            if batches == 2:
                assert set(ui.query(COUNTS)["assetNodeOrError"]["partitionStats"].values()) == {0}
            space.hosted.finish()
        wait_until((space.root / "report" / "index.html").exists, PATIENCE, "the report")
        wait_until(ui.is_idle, PATIENCE, "the last run")
        assert {run["status"] for run in ui.runs()} == {"SUCCESS"}
        assert set(materialized(instance, "matchups")) == {"1|w-30", "1|w-70"}
    assert [row["rank"] for row in space.board().values()] == [1, 2]
    assert len(space.json("leaderboard", "--history")) == 1
    assert sizes(space) == [4, 4, 8, 6] and len(set(space.ledger("scope"))) == 1


@pytest.mark.slow
def test_a_panel_backfill_needs_nobody_and_the_old_board_stays_until_it_is_whole(tiered):
    space = tiered("anthropic").set_up(endpoint={"tier": "standard"})
    space.run()
    old = space.board()
    space.set_up(judges=["judge", "judge-new"])
    space.hosted.respond = lambda call: error(400, "never") if call.kind == "pair" else None
    definitions = build_definitions(space.root)
    with instance_of(space) as instance:
        first = definitions.resolve_job_def("creative_panel_backfill").execute_in_process(
            instance=instance, tags=BOTH
        )
        assert first.success and space.board() == old
        (request,) = tick(space)
        assert dg.AssetKey(["creative", "drafts"]) not in request.asset_selection
        last = definitions.resolve_job_def("creative_refresh").execute_in_process(
            instance=instance,
            tags=request.tags,
            asset_selection=request.asset_selection,
            raise_on_error=False,
        )
        assert instance.get_run_by_id(last.run_id).tags["writebench/cause"] == "failed_calls"
    assert tick(space) == [] and len(space.table("judgments")) == 16
    assert {call.model for call in space.hosted.submitted} == {"judge-new"}
