import pytest

from writebench_dagster.audit.inputs import HumanChoice, HumanScore, Score
from writebench_dagster.errors import InputError
from writebench_dagster.readers.ratings import read_human_ratings, read_scores

SCORES = "draft,model,judge,metric,score"
PAIRS = "draft_a,draft_b,rater,winner"


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="r.csv"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return save


def test_labs_are_inferred_when_their_columns_are_absent(saved):
    evidence = read_scores(
        saved(SCORES, "1,openai/gpt-5,claude-opus-4,Overall,7", "2,me,claude-opus-4,overall,")
    )
    assert evidence.scores == [Score("1", "openai/gpt-5", "claude-opus-4", "overall", 7)]
    assert evidence.model_labs == {"openai/gpt-5": "openai", "me": None}
    assert evidence.judge_labs == {"claude-opus-4": "anthropic"}
    assert evidence.notes == ("Left out of r.csv: 1 row with no rating.",)


def test_a_stated_lab_wins_and_matches_an_inferred_one(saved):
    evidence = read_scores(saved(f"{SCORES},lab", "1,gpt-5,glm-5,tone,7,Z.ai", "2,gpt-4,glm-5,tone,7,"))
    assert evidence.model_labs == {"gpt-5": "Z.ai", "gpt-4": None}
    assert evidence.judge_labs == {"glm-5": "Z.ai"}


def test_case_and_spacing_make_no_new_names(saved):
    scores = read_scores(
        saved(SCORES, "1,My Model,J,Word choice,7", "2,my\u00a0model,j,word_choice,8")
    ).scores
    assert {(score.model, score.judge, score.metric) for score in scores} == {
        ("My Model", "J", "Word choice")
    }


def test_repeated_scores_are_averaged_and_reported(saved):
    evidence = read_scores(saved(SCORES, "1,m,j,tone,6", "1,m,j,tone,8"))
    assert [score.score for score in evidence.scores] == [7]
    assert "r.csv, line 3" in evidence.notes[0]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([SCORES], "holds no scores"),
        ([SCORES, "1,m,j,tone,6", "Total,,,,6"], "line 3: model is empty"),
        ([f"{SCORES},lab", "1,m,j,tone,6,a", "2,m,j,tone,6,b"], "line 3: lab is 'b'"),
        (["draft,model,judge,criterion,score", "1,m,j,tone,6", "1,m,j,plot,7"], "line 3: .* `metric`"),
    ],
)
def test_bad_scores_are_named(saved, lines, message):
    with pytest.raises(InputError, match=message):
        read_scores(saved(*lines))


def test_raters_files_merge_and_a_copy_counts_once(saved, tmp_path):
    for name in ("ann.csv", "ann copy.csv"):
        saved("draft,rater,metric,score,scale_min,scale_max", "x,ann,tone,4,1,5", name=name)
    saved(PAIRS, "y,x,bo,A", "x,z,bo,z", "y,z,bo,Tie", name="bo.csv")
    people = read_human_ratings([tmp_path])
    assert people.scores == (HumanScore("x", "ann", "tone", 4, (1, 5)),)
    assert people.choices == tuple(
        HumanChoice(a, b, "bo", outcome) for a, b, outcome in [("x", "y", 0), ("x", "z", 0), ("y", "z", 0.5)]
    )
    assert not people.notes


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([PAIRS, "x,y,bo,1"], "winner is '1'"),
        ([PAIRS, "b,a,bo,a"], "a side or an id"),
        ([PAIRS, "x,x,bo,a"], "the same draft"),
        (["draft,rater,metric,score,scale_min,scale_max", "x,bo,tone,9,1,5"], "not on the scale 1 to 5"),
    ],
)
def test_bad_ratings_are_named(saved, lines, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_human_ratings([saved(*lines)])
