"""Served checkpoints and sweeps."""

import pytest

import writebench_dagster as wb
from tests.support.provider import error, simulated
from writebench_dagster.automation.instance import open_instance
from writebench_dagster.board.curves import in_natural_order
from writebench_dagster.config.load import name_fault, settings_from
from writebench_dagster.errors import InputError
from writebench_dagster.workspace.opened import OpenWorkspace


def serve(space, provider, revision, *flags, status=0):
    """Run a checkpoint whose drafts say which it is."""
    provider.respond = lambda call: f"{simulated(call)} Of {revision}." if call.kind == "draft" else None
    return space.run("--model", "tuned", "--revision", revision, *flags, status=status)


@pytest.mark.slow
def test_a_revision_stays_and_only_the_one_being_served_is_drafted(space, provider):
    space.configure(["w-30", "tuned"])
    assert serve(space, provider, "step-0", "--dry-run")["calls"] == 8
    space.run("--model", "w-30")
    costs = [serve(space, provider, f"step-{step}")["calls"] for step in (1, 2, 3)]
    assert costs == [4 + 4 + 6] * 3 and space.run()["calls"] == 0
    assert set(space.board()) == {"w-30", "tuned@step-1", "tuned@step-2", "tuned@step-3"}
    with OpenWorkspace.at(space.root / "writebench.toml") as opened, open_instance(opened) as instance:
        assert set(instance.get_dynamic_partitions("creative_models")) == {*space.board(), "tuned"}

    space.configure(["w-30", "tuned"], limit=5)
    provider.forget()
    space.run()
    space.run("--model", "tuned@step-1")
    assert provider.count("draft", "tuned") == 0
    serve(space, provider, "step-2")
    assert provider.count("draft", "tuned") == 1
    drafts = wb.Workspace(space.root).drafts().dropna(subset="text").query("model != 'w-30'")
    assert all(row.text.endswith(f"Of {row.model.partition('@')[2]}.") for row in drafts.itertuples())

    space.configure(["w-30", {"id": "tuned", "name": "mine"}], limit=5)
    assert space.run()["calls"] == 0 and "mine@step-1" in space.board()
    space.configure(["w-30"], limit=5)
    space.cli("remove", "tuned@step-3")
    assert space.run()["calls"] == 0 and set(space.board()) == {"w-30", "tuned@step-1", "tuned@step-2"}


def test_a_revision_in_one_suite_holds_its_entry_in_the_others(space, provider):
    small = {"kind": "creative", "limit": 2, "pairwise_calls": 0}
    space.configure(
        ["w-30", "tuned"], suites={"one": small | {"models": ["tuned"]}, "two": small | {"limit": 3}}
    )
    serve(space, provider, "a", "--suite", "one")
    space.run()
    assert provider.count("draft", "tuned") == 2 and list(space.board("--suite", "one")) == ["tuned@a"]
    for flags, said in (
        (("--revision", "b"), "needs --model"),
        (("--model", "tuned", "--revision", "a|b"), "'|'"),
    ):
        assert said in space.cli("run", *flags, status=2).stderr


def test_a_checkpoint_whose_server_was_down_does_not_pass_the_gate(space, provider):
    space.configure(["w-30", "tuned"], endpoint={"max_retries": 0}).run("--model", "w-30")
    provider.respond = lambda call: error(500, "down")
    space.run("--model", "tuned", "--revision", "a", status=3)
    result = space.json("compare", "tuned@a", "w-30", "--fail-if-worse", status=3)
    assert result["gate"]["reasons"] == ["tuned@a has a result for only 0 of 4 drafts."]


@pytest.mark.slow
def test_a_sweep_has_a_row_for_each_combination_and_pays_only_for_new_ones(space, provider):
    space.configure(["w-50"], pairwise_calls=0).run()
    entry = {"id": "w-50", "temperature": [0.7, 1.0], "system": ["", "Be brief, and [never] rhyme... please"]}
    space.configure([entry, "w-30"], pairwise_calls=0)
    provider.forget()
    space.run("--model", "w-50")
    assert provider.count("draft") == 3 * 4
    assert "w-50 (temperature=1.0; system=Be brief and never rhyme…)" in space.board()
    space.configure([entry | {"temperature": [0.2, 0.7, 1.0]}], pairwise_calls=0)
    provider.forget()
    space.run()
    assert [call.body["temperature"] for call in provider.calls if call.kind == "draft"] == [0.2] * 8
    assert len(space.board()) == 6


def test_a_sweeps_names_show_what_differs_and_its_faults_name_its_entry(tmp_path, monkeypatch):
    def load(*entries, **rest):
        models = [{"id": "m", "provider": "openai", **entry} for entry in entries]
        return settings_from({"models": models, **rest}, tmp_path).config

    def names(**entry):
        return [each.name for each in load(entry).models]

    monkeypatch.setenv("MY_KEY", "hunter2-hunter2")
    assert names(effort=["low", "high"]) == ["m (low)", "m (high)"]
    assert names(name="x", template=["Tersely: {prompt}", "${MY_KEY} {prompt}"]) == [
        "x (template=Tersely prompt)",
        "x (template=MY_KEY prompt)",
    ]
    opening = "You are a writer of long standing, whose tone is "
    assert names(system=[f"{opening}dry.", f"{opening}warm."]) == ["m (system=…dry)", "m (system=…warm)"]
    odd = names(system=["a, b", "a | b", "...", "\n", "语" * 99, "x" * 99])
    assert len(set(odd)) == 6 and not any(map(name_fault, odd))
    listed = load({"effort": ["low", "high"]}, suites={"creative": {"models": ["m"]}})
    assert listed.suites["creative"]["models"] == ["m (low)", "m (high)"]
    for values in ([], [1, 1.0], [1, 9], [1, "hot"], [[1]]):
        with pytest.raises(InputError, match=r"models\[2\]\.temperature"):
            load({"effort": ["low", "high"]}, {"temperature": values})


@pytest.mark.parametrize(
    "revisions",
    [
        ["step-200", "step-1000", "step-2k", "final"],
        ["epoch-0.5", "epoch-1.25", "epoch-1.5", "epoch-10"],
        ["v1.2", "v1.9", "v1.10"],
        ["2026-09-30", "2026-10-01"],
    ],
)
def test_revisions_take_their_natural_order(revisions):
    assert in_natural_order(revisions[::-1]) == revisions
