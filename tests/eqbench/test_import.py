"""`import` and `export`."""

import json
import zipfile

import pytest

from tests.eqbench.histories import (
    ELO,
    LONG,
    PROMPTS,
    RUNS,
    comparison,
    comparisons_in,
    load,
    ratings,
    result_of,
    run,
    runs,
    save,
    stories_in,
    story,
)
from tests.support.generations import prompt_ids, rows_of, write_rows
from tests.support.workspace import Space

pytestmark = pytest.mark.slow


def figures(space, *columns):
    return {model: tuple(row[column] for column in columns) for model, row in space.board().items()}


def edit(space, old, new):
    config = space.root / "writebench.toml"
    config.write_text(config.read_text().replace(old, new))


def add_model(space, name):
    with (space.root / "writebench.toml").open("a") as config:
        config.write(f'\n[[models]]\nid = "{name}"\nprovider = "test"\n')


def test_the_originals_own_files_import_take_a_fourth_model_and_export(space, provider, reference, tmp_path):
    theirs = reference / "eqbench-output"
    space.env["JUDGE_API_URL"] = space.env["TEST_API_URL"] = f"{provider.url}/chat/completions"
    creative, longform = space.json("import", theirs)
    assert (creative["stories"], creative["verdicts"], longform["judgments"]) == (15, 22, 9)
    scores = {model: round(row["score"], 2) for model, row in space.board().items()}
    assert list(scores.items()) == [("sim/w-0.80", 80.77), ("sim/w-0.55", 62.41), ("sim/w-0.30", 25.27)]
    assert space.board("--suite", "longform")["sim/w-0.55"]["score"] == pytest.approx(56.16, abs=0.005)
    assert provider.count() == 0

    add_model(space, "w-45")
    said = space.cli("run", status=2).stderr
    assert "cannot join creative" in said and "cannot join longform" in said and provider.count() == 0
    edit(space, "[suites.creative]", f"[suites.creative]\neqbench_data = '{reference / 'eqbench-creative'}'")
    space.run("--suite", "creative")
    assert (provider.count("draft"), provider.count("rubric")) == (5, 5)
    assert list(space.board()) == ["sim/w-0.80", "sim/w-0.55", "w-45", "sim/w-0.30"]

    space.cli("export", "--out", "out")
    before, after = (json.loads((folder / RUNS).read_text()) for folder in (theirs, space.root / "out"))
    assert {key: value for key, value in stories_in(after).items() if key[0] != "w-45"} == stories_in(before)

    def outcomes(rows):
        sided = (row for row in rows if "w-45" not in row["pair"].values())
        return sorted(
            (
                row["item_id"],
                *sorted(row["pair"].values()),
                row["plus_diff"],
                row["judge_response"]["coherence"],
            )
            for row in sided
        )

    original = comparisons_in(json.loads((theirs / ELO).read_text()))
    assert outcomes(comparisons_in(load(space, f"out/{ELO}"))) == outcomes(original)
    (old,), (new,) = json.loads((theirs / LONG).read_text()).values(), load(space, f"out/{LONG}").values()
    for key in ("writing_prompt", "step_outputs", "chapter_judge_scores", "final_judge_scores", "status"):
        assert new["longform_tasks"]["1"]["1"][key] == old["longform_tasks"]["1"]["1"][key]

    again = Space(tmp_path / "again")
    again.cli("import", space.root / "out")
    assert figures(again, "score", "elo") == figures(space, "score", "elo")


def test_a_new_model_waits_until_imported_stories_are_judged_under_its_prompt(space, provider):
    space.env["JUDGE_API_URL"] = space.env["TEST_API_URL"] = f"{provider.url}/chat/completions"
    files = save(space, RUNS, runs("w-30", "w-70")), save(space, ELO, ratings("w-30", "w-70"))
    assert "eqbench_data" in space.cli("import", *files, "--format", "json").stderr
    assert space.run()["calls"] == 0
    add_model(space, "w-45")
    for flags in ((), ("--dry-run",), ("--model", "w-45")):
        said = " ".join(space.cli("run", *flags, status=2).stderr.split())
        assert "w-45 cannot join" in said and "eqbench_data" in said and 'revision = "rejudged"' in said
    assert provider.count() == 0

    edit(space, 'id = "judge"', 'id = "judge"\nrevision = "rejudged"')
    assert {each["stage"]: each["calls"] for each in space.run("--dry-run")["stages"]}["judgments"] == 9
    space.run()
    assert (provider.count("draft"), provider.count("rubric")) == (3, 9)
    for stage in ("judgments", "matchups"):
        assert set(space.table(stage).query("current").origin) == {"call"}
    assert "judge prompt" not in space.cli("import", *files, "--format", "json").stderr


def test_a_board_that_has_two_judge_prompts_says_so_and_goes_on_working(space, provider):
    prompts = save(space, "prompts.json", PROMPTS)
    space.configure(["w-50"], prompts=prompts).run()
    said = space.cli("import", save(space, RUNS, runs("w-30", "w-70")), "--format", "json").stderr
    assert "Two judge prompts share this ranking" in said
    latest = space.root / ".writebench" / "boards" / "creative" / "latest.json"
    assert "Two judge prompts" in latest.read_text()
    # As an earlier release published it.
    latest.write_text(json.dumps(json.loads(latest.read_text()) | {"notes": []}))
    assert "Two judge prompts" in space.cli("leaderboard").stdout
    space.configure(["w-50", "w-90"], prompts=prompts).run()
    assert list(space.board()) == ["w-90", "w-70", "w-50", "w-30"]
    for path in (space.root / ".writebench" / "tables").rglob("*.parquet"):
        path.unlink()
    assert space.run()["calls"] == 0


def test_an_export_names_its_judge_prompt(space, provider, tmp_path):
    space.configure().run()
    space.cli("export", "--out", "out")
    again = Space(tmp_path / "again")
    again.env["JUDGE_API_URL"] = again.env["TEST_API_URL"] = f"{provider.url}/chat/completions"
    assert "judge prompt" not in again.cli("import", space.root / "out", "--format", "json").stderr
    add_model(again, "w-45")
    assert again.run("--dry-run")["calls"] > 0
    (again.root / "mine.txt").write_text("Mark this: {test_model_response}\n{creative_writing_criteria}")
    edit(again, "[suites.creative]", '[suites.creative]\njudge_prompt_file = "mine.txt"')
    assert "another workspace's" in " ".join(again.cli("run", status=2).stderr.split())


def test_zips_in_the_glicko_shape_import_once_and_a_new_panel_rejudges_them(space, provider):
    stored = ratings("w-30", "w-70", iterations=2)
    stored["w-70"]["elo_analysis"]["pairwise_comparisons"] += [
        comparison("w-70", "w-30", "1_1_2", True),
        comparison("w-70", "w-30", "2_1_1", True) | {"error": "timeout", "fraction_for_test": 0.5},
        comparison("w-70", "gone/w-10", "1", True),
    ]
    for name, value in ((RUNS, runs("w-30", "w-70", iterations=2)), (ELO, stored)):
        with zipfile.ZipFile(space.root / name.replace(".json", ".zip"), "w") as archive:
            archive.writestr(name, json.dumps(value))
            archive.writestr(f"__MACOSX/._{name}", b"\0\5")
    files = ("elo_results.zip", "creative_bench_runs.zip")
    (first,) = space.json("import", *files)
    assert (first["stories"], first["judgments"], first["verdicts"], first["new"]) == (12, 12, 7, 31)
    assert sorted(first["left_out"].values()) == [1, 1]
    assert figures(space, "score", "judged", "rank") == {"w-70": (70, 6, 1), "w-30": (30, 6, 2)}
    pairs = space.table("matchups")
    assert sorted(zip(pairs.first_iteration, pairs.second_iteration, strict=True)) == [(1, 2), *[(2, 2)] * 6]

    def tables():
        return {path: path.read_bytes() for path in (space.root / ".writebench").glob("[tb]*/**/*.*")}

    before = tables()
    assert space.json("import", *files)[0]["new"] == 0
    assert tables() == before

    suite = {"iterations": 2, "prompts": "imported-creative-prompts.json", "protocol": "eqbench"}
    space.configure([], ["new-judge"], {"creative": suite}).run()
    assert [provider.count(kind) for kind in ("draft", "rubric", "pair")] == [0, 12, 7]


def test_a_config_that_does_not_fit_is_named_and_a_change_picks_the_import_up(space, provider):
    space.configure([], ["other-judge"])
    files = save(space, RUNS, runs("w-30", "w-70", iterations=2)), save(space, ELO, ratings("w-30", "w-70"))
    said = space.cli("import", *files).stderr
    assert "12 of 12 stories" in said and 'prompts = "imported-creative-prompts.json"' in said
    assert "iterations = 2" in said and 'id = "judge"' in said
    assert space.board() == {}
    space.configure(["w-45"], iterations=2, prompts="imported-creative-prompts.json")
    assert "w-45 cannot join" in space.cli("run", status=2).stderr

    # The same prompts, under other ids and wrapped in another way.
    rewrapped = {
        f"p{id_}": p | {"writing_prompt": p["writing_prompt"].replace(" ", "\n")}
        for id_, p in PROMPTS.items()
    }
    space.configure([], iterations=2, prompts=save(space, "mine.json", rewrapped))
    assert space.run()["calls"] == provider.count() == 0
    assert figures(space, "score", "rank") == {"w-70": (70, 1), "w-30": (30, 2)}
    assert len(space.table("matchups")) == 6


def test_an_elo_file_alone_needs_its_prompts_and_judge_and_its_runs_complete_it(space):
    save(space, ELO, ratings("w-30", "w-70"))
    assert "which prompts" in space.cli("import", ELO, "--judge", "judge", status=2).stderr
    prompts = save(space, "prompts.json", PROMPTS)
    assert "--judge" in space.cli("import", ELO, prompts, status=2).stderr
    assert sorted(path.name for path in space.root.iterdir()) == [ELO, prompts]

    assert "without criteria" in space.cli("import", ELO, prompts, "--judge", "judge").stdout
    assert figures(space, "score", "rank") == {"w-70": (70, 1), "w-30": (30, 2)}
    space.cli("import", save(space, RUNS, runs("w-30") | runs("w-70", merit=15)))
    assert "without criteria" not in space.cli("import", ELO).stdout
    assert figures(space, "score", "rank") == {"w-70": (75, 1), "w-30": (30, 2)}


def test_every_run_of_a_model_is_kept_and_failures_are_missing_not_zero(space, provider):
    later = run("w-70", take="again", merit=10, started="2025-06-01")
    tasks = later["creative_tasks"]["1"]
    result_of(tasks["2"]).update(judge_scores={}, raw_judge_text="[ERROR: timed out]")
    result_of(tasks["1"])["model_response"] += "\ud83d"
    tasks["3"]["results_by_modifier"] = {"x": {"generation_failed": True, "error_message": "too short"}}
    stored = {"later__w-70": later, **runs("w-70", "a,w-30"), "note": float("nan")}
    (summary,) = space.json("import", save(space, RUNS, stored), save(space, ELO, ratings("a,w-30", "w-70")))
    assert summary["left_out"] == {"failed or unstarted tasks, which hold no story": 1}
    assert figures(space, "score", "judged", "expected") == {
        "w-70": (70, 3, 3),
        "a_w-30": (30, 3, 3),
        "w-70@later": (50, 1, 3),
    }


def test_an_import_never_displaces_what_the_workspace_wrote_or_switches_it_into_a_new_suite(space, provider):
    prompts = save(space, "prompts.json", PROMPTS)
    space.configure(["w-70", {"id": "w-30", "temperature": 1.2}], prompts=prompts).run()
    own = figures(space, "score")
    provider.forget()
    steps = {str(step): story("w-50", step, 1) for step in range(1, 14)}
    unjudged = {"writing_prompt": {"writing_prompt": "A long winter."}, "step_outputs": steps}
    long = {
        "old_w-50": {"test_model": "w-50", "judge_model": "judge", "longform_tasks": {"1": {"1": unjudged}}}
    }
    said = space.cli("import", save(space, RUNS, runs("w-30", "w-70")), save(space, LONG, long)).stderr
    assert figures(space, "score") == own | {"w-70@old": (70,), "w-30 (imported)": (30,)}
    assert "Added [suites.longform]" in said and provider.count() == 0
    assert space.run("--suite", "longform", "--dry-run")["calls"] == 9


def test_a_panels_results_survive_a_round_trip_and_other_files_are_not_replaced(space, tmp_path):
    space.configure(judges=["judge", "second-judge"]).run()
    assert "a run for each" in space.cli("export", "--out", "out").stderr
    space.cli("export", "--out", "out")
    again = Space(tmp_path / "again")
    (summary,) = again.json("import", space.root / "out")
    assert (summary["judgments"], summary["verdicts"]) == (16, 6)
    assert figures(again, "score", "judged", "pairs_judged") == figures(
        space, "score", "judged", "pairs_judged"
    )

    save(space, RUNS, runs("w-10"))
    assert "not from an export" in space.cli("export", "--out", ".", status=2).stderr
    assert load(space, RUNS) == runs("w-10")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(runs("w-30", "w-70"), indent=1)[:-900], "ends too soon"),
        (
            json.dumps(runs("w-30")).replace('"Coherent": 6.0', '"Coherent": "6,5"'),
            "Coherent should be a number",
        ),
        (json.dumps({"x": {"test_model": "m", "creative_tasks": []}}), "creative_tasks should be an object"),
        ('{"name": "a package"}', "holds none of"),
        ("PK\x03\x04 cut short", "damaged zip"),
    ],
    ids=["cut", "score", "shape", "foreign", "zip"],
)
def test_a_damaged_file_is_named_and_nothing_is_written(space, content, cause):
    (space.root / "bad.json").write_text(content)
    said = space.cli("import", save(space, RUNS, runs("w-50")), "bad.json", status=2).stderr
    assert "bad.json" in said and cause in said
    assert (space.root / "bad.json").read_text() == content
    assert sorted(path.name for path in space.root.iterdir()) == ["bad.json", RUNS]


def test_a_suite_of_any_name_takes_its_kinds_runs_and_checkpoints_join_them(space, provider):
    space.cli("import", save(space, RUNS, runs("w-30", "w-70")))
    config = (space.root / "writebench.toml").read_text()
    table = config[config.index("[suites.creative]") :]
    named = [table.replace("[suites.creative]", f'[suites.{name}]\nkind = "creative"') for name in "ab"]
    (space.root / "writebench.toml").write_text(config.replace(table, "\n".join(named)))
    assert "--suite" in space.cli("import", RUNS, status=2).stderr
    assert space.json("import", RUNS, "--suite", "b")[0]["suite"] == "b"
    assert list(space.board("--suite", "b")) == ["w-70", "w-30"]
    assert (
        space.json("export", "--out", "out")["stories"]
        == space.json("import", "out", "--suite", "a")[0]["stories"]
    )
    assert "--suite" in space.cli("export", "--out", "out", status=2).stderr
    assert space.run("--dry-run")["calls"] == 0
    rows = rows_of("tuned", 0.5, prompt_ids(space, "--suite", "b"))
    space.cli("import", write_rows(space.root / "rows.jsonl", rows), "--suite", "b")
    stages = {each["stage"]: each["calls"] for each in space.run("--dry-run")["stages"]}
    assert stages["judgments"] == len(rows) and stages["matchups"]
