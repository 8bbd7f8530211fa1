"""What the planner finds to do after each kind of change."""

import shutil

import pytest

from tests.support.provider import Provider, error
from tests.support.workspace import Space
from writebench_dagster import InputError, Workspace
from writebench_dagster.pipeline.planner import plan
from writebench_dagster.workspace.opened import OpenWorkspace

BOTH = {1, 2}


def planned(space, *names, retry_failed=False):
    with OpenWorkspace.at(space.root / "writebench.toml") as workspace:
        found = plan(workspace.setup(), names, retry_failed)
        return {need.writer.name: (need.stage, set(need.iterations)) for need in found.needs}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    provider = Provider()
    try:
        space = Space(tmp_path_factory.mktemp("finished"), provider.url).configure(iterations=2)
        assert planned(space) == {"w-30": ("drafts", BOTH), "w-70": ("drafts", BOTH)}
        Workspace(space.root).run()
    finally:
        provider.close()
    return space.root


@pytest.fixture
def done(finished, space):
    shutil.copytree(finished, space.root, dirs_exist_ok=True)
    return space.configure(iterations=2)


@pytest.mark.parametrize(
    ("change", "needs"),
    [
        ({}, {}),
        ({"models": ["w-30"]}, {}),
        ({"models": ["w-30", {"id": "w-70", "max_tokens": 20_000}]}, {}),
        ({"models": ["w-30", "w-70", "w-50"]}, {"w-50": ("drafts", BOTH)}),
        ({"models": ["w-30", {"id": "w-70", "temperature": 1.0}]}, {"w-70": ("drafts", BOTH)}),
        ({"iterations": 3}, {"w-30": ("drafts", {3}), "w-70": ("drafts", {3})}),
        ({"judges": ["judge-new"]}, {"w-30": ("judgments", BOTH), "w-70": ("judgments", BOTH)}),
        ({"pairwise_calls": 8}, {"w-30": ("matchups", BOTH), "w-70": ("matchups", BOTH)}),
    ],
)
def test_a_change_plans_its_own_work_and_no_other(done, change, needs):
    assert planned(done.configure(**{"iterations": 2, **change})) == needs


def test_a_lost_file_plans_its_partition_from_that_stage(done):
    next((done.root / ".writebench/tables/creative/judgments").glob("w-70-*/2.parquet")).unlink()
    assert planned(done) == {"w-70": ("judgments", {2})}


def test_names_limit_the_plan_and_a_wrong_one_is_refused(done):
    done.configure(["w-30", "w-70", "w-50", "w-90"], iterations=2)
    assert planned(done, "w-30", "w-90") == {"w-90": ("drafts", BOTH)}
    with pytest.raises(InputError, match="Did you mean 'w-90'"):
        planned(done, "w-9")


def test_a_revision_is_planned_only_when_named_and_one_at_a_time(space):
    space.configure([{"id": "tuned", "revision": step} for step in "ab"])
    assert (planned(space), planned(space, "tuned@b")) == ({}, {"tuned@b": ("drafts", {1})})
    with pytest.raises(InputError, match="one revision at a time"):
        planned(space, "tuned@a", "tuned@b")


def test_a_failure_is_always_planned_again_and_a_call_given_up_only_on_request(space, provider):
    provider.respond = lambda call: error(400, "No.") if call.model == "w-30" else "No scores here."
    Workspace(space.configure(limit=1).root).run()
    assert planned(space) == {"w-30": ("drafts", {1})}
    assert planned(space, retry_failed=True) == {"w-30": ("drafts", {1}), "w-70": ("judgments", {1})}
