"""What a second build redoes, removes and leaves alone."""

import json
import re
import shutil
import zipfile

import pytest

from tests.report.conftest import MODELS, SIZE, files_of
from tests.support.workspace import REPOSITORY
from writebench_dagster.definitions import build_definitions
from writebench_dagster.errors import InputError
from writebench_dagster.report.folder import MANIFEST, SiteFolder


@pytest.mark.slow
def test_a_new_model_leaves_the_other_drafts_and_a_removed_one_takes_only_its_own(copied):
    site = copied.root / "report"
    [leaving] = site.glob("creative/drafts/w-20*")
    (leaving / "notes.txt").write_text("mine")
    lasting = re.compile("/drafts/w-(80|79)|/matchups/w-79.*/")
    before = {path: mark for path, mark in files_of(site).items() if lasting.search(path)}
    copied.configure([*MODELS[:2], "w-50"], **SIZE).run()
    copied.cli("report")
    after = files_of(site)
    assert len(before) == 13
    assert {path: after[path] for path in before} == before
    assert [path.rpartition("/")[2] for path in after if "w-20" in path] == ["notes.txt"]
    assert sum("/drafts/w-50" in path for path in after) == 6
    first = (site / "index.html").read_text()
    assert "Since board 1, models were added and models left." in first
    assert "New: w-50, at no. 3." in first
    assert "Removed: w-20." in first


def test_the_nightly_job_has_the_asset_and_it_restores_what_is_missing(copied):
    site = copied.root / "report"
    shutil.rmtree(next(site.glob("creative/drafts/w-80*")))
    left = files_of(site)
    definitions = build_definitions(copied.root / "writebench.toml")
    nightly = definitions.resolve_job_def(definitions.resolve_schedule_def("creative_nightly").job_name)
    [key] = [key for key in nightly.asset_layer.executable_asset_keys if key.path == ["creative", "report"]]
    assert definitions.resolve_job_def("creative_publish").execute_in_process(asset_selection=[key]).success
    changed = {path for path, mark in files_of(site).items() if left.get(path) != mark} - {MANIFEST}
    assert len(changed) == 6
    assert all("/drafts/w-80" in path for path in changed)


@pytest.mark.slow
def test_a_backfill_labels_both_panels(copied):
    panel = ["judge", {"id": "judge-dear", "price": {"input": 100, "output": 100}}]
    copied.configure(MODELS, panel, **SIZE).run("--budget", "0.01", status=3)
    copied.cli("report")
    suite = copied.root / "report/creative"
    for path in (suite / "index.html", suite / "criteria.html", *suite.glob("models/*")):
        assert "the board of the previous panel and rubric (judge)" in path.read_text()
    for path in (suite / "judges.html", *suite.glob("models/*"), *suite.glob("drafts/*/*")):
        assert "from the new panel and rubric (judge, judge-dear)" in path.read_text()
    assert "<table" not in (suite / "head-to-head.html").read_text() and not (suite / "matchups").exists()
    assert sorted(path.name for path in suite.glob("data/*scores*")) == ["new-panel-scores.csv"]


def test_unknown_costs_are_not_free_and_an_edited_config_is_labelled(copied):
    stored = copied.root / ".writebench/boards/creative/latest.json"
    board = json.loads(stored.read_text())
    board["rows"][-1] |= {"cost_per_draft_usd": None}
    stored.write_text(json.dumps(board))
    copied.configure(MODELS[1:], **SIZE).cli("report")
    suite = copied.root / "report/creative"
    first = (suite / "index.html").read_text()
    assert '<td data-order="">unknown</td>' in first
    assert "their cost or score is unknown: w-20." in first
    assert ">free<" not in first
    assert "changed since this board was published" in first
    assert "its drafts are not shown" in next(suite.glob("models/w-80*")).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 3])
def test_an_earlier_formats_boards_make_a_report(space, version):
    with zipfile.ZipFile(REPOSITORY / f"tests/fixtures/format-{version}.zip") as archive:
        archive.extractall(space.root)
    space.env["SIM_URL"] = space.url
    space.cli("report")
    for suite in ("creative", "longform", "elements", "voice"):
        assert "w-70 is first" in (space.root / "report" / suite / "index.html").read_text()
        assert "One draft, worked through" in (space.root / "report" / suite / "method.html").read_text()


def test_bad_folders_and_an_empty_workspace_are_explained(reported, space):
    (space.root / "index.html").write_text("mine")
    assert "is not the report's" in reported.cli("report", "--out", space.root, status=2).stderr
    assert "cannot be written" in reported.cli("report", "--out", space.root / "index.html", status=2).stderr
    assert {path.name: path.read_text() for path in space.root.iterdir()} == {"index.html": "mine"}
    assert "`writebench run` makes one" in space.configure().cli("report", status=2).stderr


def test_a_build_that_is_cut_short_is_taken_up_again(tmp_path):
    with SiteFolder(tmp_path, []) as folder:
        folder.write("a.html", "one", "first")
    with pytest.raises(KeyboardInterrupt), SiteFolder(tmp_path, []) as folder:
        folder.write("a.html", "two", "second")
        folder.write("b/c.html", "two", "second")
        raise KeyboardInterrupt
    with SiteFolder(tmp_path, []) as folder:
        assert not folder.keep("first")
        assert not folder.keep("second")
        folder.write("a.html", "three", "third")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", MANIFEST]


def test_an_edited_page_is_neither_replaced_nor_removed(tmp_path):
    with SiteFolder(tmp_path, []) as folder:
        folder.write("a.html", "ours")
    (tmp_path / "a.html").write_text("edited")
    with pytest.raises(InputError, match="has been edited"):
        SiteFolder(tmp_path, []).write("a.html", "newer")
    with SiteFolder(tmp_path, []):
        pass
    assert (tmp_path / "a.html").read_text() == "edited"
