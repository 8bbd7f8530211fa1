import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.judge_bias import PANEL, World, measure, simulate
from writebench_dagster.audit.inputs import AuditInput, DraftFacts, JudgeCalls, Score, ShownPair
from writebench_dagster.audit.judges import audit_judges
from writebench_dagster.audit.labs import lab_of
from writebench_dagster.audit.pairs import pair_favours, position_bias


def panel(judges, qualities, labs=None):
    """Judges are functions of a draft's quality and its lab; each judge's lab is its name."""
    labs = labs or ["other"] * len(qualities)
    scores = [
        Score(str(draft), f"m{model}", name, "overall", given)
        for model, (quality, lab) in enumerate(zip(qualities, labs, strict=True))
        for draft in range(4)
        for name, judge in judges.items()
        if (given := judge(quality + draft, lab)) is not None
    ]
    return AuditInput(scores, {f"m{n}": lab for n, lab in enumerate(labs)}, {name: name for name in judges})


def by_judge(rows):
    return {row["judge"]: row for row in rows}


def said(audit, words):
    return any(words in sentence for sentence in audit["findings"])


@pytest.mark.slow
def test_planted_favour_is_recovered_and_does_not_leak():
    result = measure(World(tasks=3, drafts=3, taste=0.3), boards=150)
    assert result.found == pytest.approx({name: PANEL[name].bias for name in result.found}, abs=0.3)
    assert len(result.found) == 3
    assert result.leak < 0.3
    assert 0.90 <= np.mean([*result.coverage.values()]) <= 0.98
    assert 0.90 <= result.other_coverage <= 0.98


def test_without_noise_the_fit_is_exact_across_scales():
    judges = {
        "a": lambda quality, lab: 1.5 * quality - 20 + 4.1 * (lab == "a"),
        "b": lambda quality, lab: 0.05 * quality + 0.2 * (lab == "b"),
        "c": lambda quality, lab: quality + 5,
    }
    audit = audit_judges(panel(judges, [80, 72, 75, 60, 50, 55, 40, 45], [*"aabbccdd"]))
    assert [row["bias"] for row in audit["own_lab"]] == pytest.approx([4.1, 0.2, 0], abs=1e-3)
    assert [row["bias"] for row in audit["labs"] if not row["own"]] == pytest.approx([0] * 9, abs=1e-3)
    assert by_judge(audit["judges"])["c"]["scale"] == pytest.approx(1 / 0.775, abs=1e-3)
    favour = {row["model"]: row["points"] for row in audit["favour"]}
    assert favour["m0"] == pytest.approx(4.1 / 3, abs=1e-3) and "m7" not in favour
    assert said(audit, "a favours its own lab, a: +4.10 points")


def test_two_labs_judging_only_each_other_cannot_be_told_apart():
    judges = {"a": lambda quality, lab: quality + 4 * (lab == "a"), "b": lambda quality, lab: quality}
    audit = audit_judges(panel(judges, [80, 60, 70, 50, 40, 65], [*"aaabbb"]))
    assert audit["own_lab"] == audit["favour"] == []
    assert said(audit, "cannot tell own-lab favour for a and b")


def test_skipping_a_labs_weak_drafts_is_not_favour():
    judges = {
        "a": lambda quality, lab: None if lab == "a" and quality % 10 < 2 else quality,
        "b": lambda quality, lab: quality - 10,
    }
    audit = audit_judges(panel(judges, [80, 60, 70, 50, 40, 30], [*"aaxxxx"]))
    assert audit["own_lab"][0]["bias"] == pytest.approx(0, abs=0.1)
    assert by_judge(audit["judges"])["b"]["offset"] == pytest.approx(-10, abs=0.1)


def test_a_taste_for_length_is_found_only_where_it_was_planted():
    evidence = simulate(World(models=20), seed=1)
    random = np.random.default_rng(1)
    drafts = sorted({(score.model, score.draft) for score in evidence.scores})
    facts = {key: DraftFacts(key[1][0], 2 ** random.normal(10, 1), random.normal(20, 5)) for key in drafts}
    scores = []
    for score in evidence.scores:
        doublings = np.log2(facts[score.model, score.draft].length) - 10
        # Every judge rewards length; one rewards it by two points more.
        gain = 3 * PANEL[score.judge].scale + 2 * (score.judge == "fair")
        scores.append(replace(score, score=score.score + gain * doublings))
    audit = audit_judges(replace(evidence, scores=scores, facts=facts))
    fair = by_judge(audit["judges"])["fair"]
    assert fair["length_low"] < 2 < fair["length_high"] and fair["slop_low"] < 0 < fair["slop_high"]
    assert [s.split(" likes")[0] for s in audit["findings"] if "likes longer" in s] == ["fair"]


def test_position_bias_is_not_fooled_by_strong_models_going_first():
    random = np.random.default_rng(0)
    strength = {"a": 0.2, "b": 0.0, "c": -0.2}
    orders = ["ab", "ac", "bc"] * 60 + ["ba", "ca", "cb"] * 15
    pairs = [
        ShownPair("j", x, y, 0.55 + strength[x] - strength[y] + random.normal(0, 0.03)) for x, y in orders
    ]
    bias = position_bias(pairs)
    assert bias.low < 0.05 < bias.high < 0.06
    assert position_bias([ShownPair("j", "a", "b", 0.9)] * 9).value is None


def test_favour_in_pairs_is_told_from_wide_margins():
    random = np.random.default_rng(0)
    strength = dict(zip("uvwxyz", np.linspace(0.12, -0.12, 6), strict=True))
    labs = dict(zip("uvwxyz", "aabb--", strict=True))
    pairs = []
    for _ in range(1500):
        (x, y), judge = random.choice([*strength], 2, replace=False), random.choice(["a", "b"])
        gap, edge = strength[x] - strength[y], (labs[x] == judge) - (labs[y] == judge)
        lead = 1.6 * gap if judge == "a" else 0.6 * gap + 0.08 * edge + 0.05
        pairs.append(ShownPair(judge, x, y, 0.5 + lead + random.normal(0, 0.05)))
    favours = pair_favours(pairs, labs, {"a": "a", "b": "b"})
    assert [favours[judge].value for judge in "ab"] == pytest.approx([0, 0.08], abs=0.02)
    assert pair_favours([pair for pair in pairs if pair.judge == "b"], labs, {"b": "b"}) == {}


def test_the_judge_that_decides_first_place_is_named():
    judges = {"a": lambda quality, lab: quality + 9 * (lab == "a"), "b": lambda quality, lab: quality}
    audit = audit_judges(panel(judges, [78, 80, 50], [*"axx"]))
    assert by_judge(audit["left_out"])["a"]["moves"] == [
        {"model": "m0", "rank": 1, "rank_without": 2},
        {"model": "m1", "rank": 2, "rank_without": 1},
    ]
    assert said(audit, "Without a, first place by score goes to m1")


def test_thin_data_gets_plain_words():
    def honest(quality, lab):
        return quality

    assert said(audit_judges(AuditInput([])), "nothing to audit")
    assert said(audit_judges(panel({"a": honest}, [1, 9])), "only one judge")
    assert said(audit_judges(panel({"a": honest, "b": lambda *_: 7}, [1, 9])), "b gave every draft the same")
    apart = {"a": lambda q, _: q if q < 9 else None, "b": lambda q, _: q if q >= 9 else None}
    assert said(audit_judges(panel(apart, [1, 9])), "too few drafts in common")
    costly = replace(panel({"a": honest}, [1]), calls={"a": JudgeCalls(50, 5, 0.25)})
    assert said(audit_judges(costly), "10% of a's 50 replies could not be read")


SCORES = st.builds(
    Score,
    draft=st.sampled_from("123"),
    model=st.sampled_from("abcdef"),
    judge=st.sampled_from("abc"),
    metric=st.sampled_from(["tone", "plot"]),
    score=st.sampled_from([-1.0, 0.0, 0.1, 5.0, 100.0]),
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(SCORES, max_size=50, unique_by=lambda s: (s.draft, s.model, s.judge, s.metric)))
def test_any_scores_give_json_with_findings_and_ordered_intervals(scores):
    labs = dict(zip("abcdef", "aabcxx", strict=True))
    audit = audit_judges(AuditInput(scores, labs, {judge: judge for judge in "abc"}))
    assert audit["findings"] and "nan" not in json.dumps(audit, allow_nan=False)
    assert all(row["low"] <= row["bias"] <= row["high"] for row in audit["labs"] if row["low"] is not None)


@pytest.mark.parametrize(
    ("model", "lab"),
    [
        ("anthropic/claude-sonnet-4.6", "anthropic"),
        ("us.anthropic.claude-3-haiku-v1:0", "anthropic"),
        ("o3-mini", "openai"),
        ("models/gemini-2.5-pro", "google"),
        ("deepseek-ai/DeepSeek-R1-Distill-Llama-70B", "deepseek"),
        ("unsloth/Qwen3-8B", "alibaba"),
        ("llama3.1:8b", "meta"),
        ("z-ai/new-thing", "zhipu"),
        ("EleutherAI/gpt-neox-20b", "eleutherai"),
        ("drafts/mine", None),
        ("./weights", None),
        ("philosopher", None),
    ],
)
def test_labs_from_ids(model, lab):
    assert lab_of(model) == lab
