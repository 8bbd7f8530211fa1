import csv
import gzip
import json

import pytest

from tests.audit.conftest import JUDGES, MODELS
from writebench_dagster.board.audit import audit_suite
from writebench_dagster.workspace.opened import OpenWorkspace

# Spearman with the people's mean for gpt-4 and gpt-3.5, and the people's alpha, on Psychological Depth.
PSYCHDEPTH = {
    "authenticity": (0.380, 0.264, 0.061),
    "emotion_provoking": (0.428, 0.462, 0.118),
    "empathy": (0.532, 0.512, 0.206),
    "engagement": (0.337, 0.077, 0.162),
    "narrative_complexity": (0.480, 0.198, 0.188),
}


def write_csv(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def test_calibration_on_real_human_ratings(space, reference):
    folder = reference / "psychdepth"
    result = space.json(
        "calibrate", "--human", folder / "human_ratings.csv", "--scores", folder / "judge_scores.csv"
    )
    found = {(row["metric"], row["judge"]): row["spearman"] for row in result["agreement"] if row["n"] == 97}
    alphas = {row["metric"]: row["alpha"] for row in result["raters"]}
    for metric, expected in PSYCHDEPTH.items():
        assert (found[metric, "gpt-4"], found[metric, "gpt-3.5"], alphas[metric]) == pytest.approx(
            expected, abs=0.001
        )
    assert not list(space.root.iterdir())


def test_five_real_judges_with_no_labs(space, reference):
    with gzip.open(reference / "hanna_judges.jsonl.gz") as file:
        stories = [json.loads(line) for line in file]
    rows = [
        (story["prompt_index"], story["model"], judge, criterion, score, "", "")
        for story in stories
        for judge, variants in story["scores"].items()
        for criterion, score in variants["1"].items()
    ]
    header = ("draft", "model", "judge", "metric", "score", "lab", "judge_lab")
    audit = space.json("audit", "--scores", write_csv(space.root / "hanna.csv", header, *rows))
    assert (audit["drafts"], len(audit["judges"]), len(audit["agreement"]), audit["own_lab"]) == (
        576,
        5,
        10,
        [],
    )
    assert min(audit["judges"], key=lambda row: row["offset"])["judge"] == "ChatGPT"
    assert all(0 < row["low"] < row["spearman"] < row["high"] < 1 for row in audit["agreement"])
    assert any("No lab is known" in sentence for sentence in audit["findings"])


@pytest.mark.slow
def test_a_workspace_is_audited_and_its_board_corrected_with_no_call(judged, provider):
    audit = judged.json("audit")
    own = {row["judge"]: row["bias"] for row in audit["own_lab"]}
    assert own == pytest.approx({"openai/judge": 10, "google/judge": 0}, abs=1.5)
    assert all(row["pairs"] and row["replies"] == 18 + row["pairs"] for row in audit["judges"])
    assert {row["board"] for row in audit["left_out"]} == {"elo", "score"}
    assert "openai/judge favours its own lab" in judged.cli("audit").stdout

    given, fair = judged.board(), judged.board("--without-favour")
    assert given["openai/w-60"]["score"] - fair["openai/w-60"]["score"] == pytest.approx(5, abs=0.8)
    assert fair["openai/w-60"]["favour"] == pytest.approx(own["openai/judge"] / 2, abs=1e-4)
    assert fair["mistralai/w-50"]["score"] == given["mistralai/w-50"]["score"]
    assert not provider.calls


def test_a_lab_that_is_set_replaces_the_stored_audit(judged):
    def own_labs():
        with OpenWorkspace.at(judged.root / "writebench.toml") as workspace:
            audit = audit_suite(workspace.setup())
            assert workspace.setup().store.boards.read_json("audit") == audit
        return [row["lab"] for row in audit["own_lab"]]

    assert own_labs() == ["google", "openai"]
    judged.configure(MODELS, [JUDGES[0], {"id": JUDGES[1], "lab": "MistralAI"}], limit=3)
    assert own_labs() == ["mistral", "openai"]


def test_ratings_survive_a_backfill_and_show_whether_it_helped(judged):
    drafts = judged.table("drafts")
    quality = drafts.text.str.extract(r"q=([\d.]+)")[0]
    (judged.root / "ratings" / "creative").mkdir(parents=True)
    rows = [(draft, "ann", "overall", score) for draft, score in zip(drafts.draft_id, quality, strict=True)]
    write_csv(judged.root / "ratings/creative/ann.csv", ("draft", "rater", "metric", "score"), *rows)
    first = judged.json("calibrate", "--human-scale", "0-1")
    offsets = {row["judge"]: row["offset"] for row in first["agreement"]}
    assert offsets["openai/judge"] == pytest.approx(0.1 / 3, abs=0.01) and first["change"] == []

    judged.configure(MODELS, ["fair/judge"], limit=3).run()
    (change,) = judged.json("calibrate")["change"]
    assert change["n"] == 18 and change["before"] == first["agreement"][-1]["spearman"] < change["after"]


def test_no_drafts_in_common_is_bad_input(space):
    scores = write_csv(
        space.root / "s.csv", ("draft", "model", "judge", "metric", "score"), ("a", "m", "j", "x", 1)
    )
    people = write_csv(space.root / "h.csv", ("draft", "rater", "metric", "score"), ("b", "ann", "x", 1))
    assert (
        "no drafts in common"
        in space.cli("calibrate", "--scores", scores, "--human", people, status=2).stderr
    )
