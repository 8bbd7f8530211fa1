"""Data flows through the assets, and on into a user's own."""

import json
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from tests.support.dagster_ui import instance_of, materialized
from tests.support.pages import python_blocks
from tests.support.workspace import priced
from writebench_dagster import Workspace
from writebench_dagster.definitions import build_definitions

ASSETS = ("prompts", "drafts", "judgments", "matchups", "ratings", "leaderboard", "audit", "report")


def materialize(definitions, instance, *keys, partition=None):
    job = dg.define_asset_job(
        "chosen", [dg.AssetKey(key) for key in keys], executor_def=dg.in_process_executor
    )
    merged = dg.Definitions.merge(definitions, dg.Definitions(jobs=[job]))
    return merged.resolve_job_def("chosen").execute_in_process(instance=instance, partition_key=partition)


def taking(prefix, seen, **options):
    """An asset that keeps every one of ours that it is given."""

    @dg.asset(ins={name: dg.AssetIn([*prefix, "creative", name]) for name in ASSETS}, **options)
    def mine(**frames) -> None:
        seen.update(frames)

    return dg.Definitions(assets=[mine])


@pytest.mark.slow
def test_a_users_asset_takes_each_of_ours_whole_or_by_partition(space):
    space.configure(iterations=2).run()
    space.cli("report")
    workspace, seen = Workspace(space.root), {}
    ours = build_definitions(space.root, prefix="lab")
    (space.root / ".writebench/boards/creative/solved.json").unlink()  # the first release kept none
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("lab_creative_models", ["w-70"])  # it has not heard of the other
        materialize(dg.Definitions.merge(ours, taking(["lab"], seen)), instance, "mine")
        for name in ("drafts", "judgments", "matchups", "leaderboard"):
            pd.testing.assert_frame_equal(seen[name], getattr(workspace, name)())
        assert [len(seen[name]) for name in ASSETS[:7]] == [4, 16, 16, 6, 2, 2, 1]
        assert list(seen["ratings"].elo) == list(seen["leaderboard"].elo)
        assert len(seen["report"]) > 16 and all(Path(path).is_file() for path in seen["report"].path)

        partitions = ours.resolve_assets_def(["lab", "creative", "drafts"]).partitions_def
        both = dg.Definitions.merge(ours, taking(["lab"], seen, partitions_def=partitions))
        materialize(both, instance, "mine", partition="2|w-70")
    for name in ("drafts", "judgments", "matchups"):
        assert set(zip(seen[name].model, seen[name].iteration, strict=True)) == {("w-70", 2)}
    assert (len(seen["drafts"]), len(seen["leaderboard"])) == (4, 2)


def test_the_documented_assets_run(space, monkeypatch):
    space.configure().run()
    monkeypatch.chdir(space.root)
    example = {}
    exec(python_blocks("docs/dagster.md")[-1], example)
    with instance_of(space) as instance:
        assert materialize(example["defs"], instance, "winner").output_for_node("winner") == "w-70"
        longest = materialize(example["defs"], instance, "longest", partition="1|w-30").output_for_node(
            "longest"
        )
    assert longest == space.table("drafts").query("model == 'w-30'").text.str.len().max()


@pytest.mark.parametrize("name", ["prompts", "ratings", "leaderboard", "report"])
def test_an_input_that_was_never_made_is_named(space, name):
    with pytest.raises(Exception, match=f"creative/{name} has not been made yet"):
        build_definitions(space.configure().root).load_asset_value(["creative", name])


def test_tables_carry_their_location_columns_and_size(space):
    space.configure().run()
    with instance_of(space) as instance:
        for name in ASSETS[:6]:
            records = instance.fetch_materializations(dg.AssetKey(["creative", name]), 9).records
            (record,) = (each for each in records if each.partition_key != "1|w-30")
            shown = record.asset_materialization.metadata
            path = Path(shown["dagster/uri"].value)
            is_board = name == "leaderboard"
            stored = pd.DataFrame(json.loads(path.read_text())["rows"]) if is_board else pd.read_parquet(path)
            assert [column.name for column in shown["dagster/column_schema"].value.columns] == list(stored)
            assert shown["dagster/row_count"].value == len(stored) > 0


def test_the_leaderboard_leads_with_a_drafts_price_and_explains_its_figures(space):
    space.configure([priced("w-30"), priced("w-70")]).run()
    with instance_of(space) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey(["creative", "leaderboard"]))
    shown, best = event.asset_materialization.metadata, space.board()["w-70"]
    assert [each.name for each in shown["board"].schema.columns][:5] == [
        "#",
        "Model",
        "Elo",
        "Score",
        "$/draft",
    ]
    first = shown["board"].records[0].data
    assert (first["Model"], first["$/draft"]) == ("w-70", "$0.0100")
    assert first["Score"].startswith(f"{best['score']:.1f} ±")
    meanings = {each.name: each.description for each in shown["dagster/column_schema"].value.columns}
    assert "no guide to price" in meanings["cost_usd"] and "lower is better" in meanings["slop"]


@pytest.mark.slow
def test_the_leaderboard_publishes_what_ratings_stored_and_no_more(space):
    space.configure().run()
    space.configure(["w-30", "w-70", "w-90"], pairwise_calls=0)
    definitions = build_definitions(space.root)
    with instance_of(space) as instance:
        instance.add_dynamic_partitions("creative_models", ["w-90"])
        stages = (["creative", "drafts"], ["creative", "judgments"])
        materialize(definitions, instance, *stages, partition="1|w-90")
        materialize(definitions, instance, ["creative", "leaderboard"])
        assert list(space.board()) == ["w-70", "w-30"]
        materialize(definitions, instance, ["creative", "ratings"])
        assert list(space.board()) == ["w-70", "w-30"]
        materialize(definitions, instance, ["creative", "leaderboard"])
    assert list(space.board()) == ["w-90", "w-70", "w-30"]


@pytest.mark.slow
def test_a_stage_never_pays_for_prompts_that_the_table_does_not_show(space, provider):
    def drafted(instance, text):
        (space.root / "mine.json").write_text(json.dumps([text]))
        materialize(build_definitions(space.root), instance, ["creative", "drafts"], partition="1|w-30")
        table = pd.read_parquet(space.root / ".writebench/tables/creative/prompts.parquet")
        return list(table.text), provider.calls[-1].text, len(materialized(instance, "prompts"))

    space.configure(prompts="mine.json")
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("creative_models", ["w-30"])
        assert drafted(instance, "On tost.") == (["On tost."], "On tost.", 1)
        assert drafted(instance, "On toast.") == (["On toast."], "On toast.", 2)
        assert drafted(instance, "On toast.") == (["On toast."], "On toast.", 2)
