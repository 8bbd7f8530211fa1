"""The creative suite: its data, its score and a user's own files."""

import json
import re

import pytest
from pydantic import ValidationError

from writebench_dagster.errors import InputError
from writebench_dagster.judging.length import words_asked
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.records import SEED_MARK, Answer, Assessment, JudgedPiece, Judgment, Piece
from writebench_dagster.suites.creative import EQBENCH_PAIR_RUBRIC, Creative, CreativeOptions

OWN_RUBRIC = "Funny: I laughed aloud.\nPadding (flaw): It could be cut.\nShort\n"


@pytest.fixture
def creative(tmp_path):
    def build(files=None, **options):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Creative(CreativeOptions(**options), bundled_files("creative"), tmp_path)

    return build


def eqbench_folder(folder="data"):
    """A small folder in EQ-Bench's layout."""
    prompts = {"5": {"writing_prompt": "Write. <SEED>", "seed_modifiers": ["Rain."]}}
    files = {
        "creative_writing_prompts_v3.json": json.dumps(prompts),
        "creative_writing_criteria.txt": "Coherent\nMeandering\nAmateurish",
        "negative_criteria.txt": "Amateurish\nMeandering",
        "creative_writing_judging_prompt.txt": (
            "{writing_prompt}|{test_model_response}|{lower_is_better_criteria}|{creative_writing_criteria}"
        ),
        "pairwise_prompt.txt": "{writing_prompt}|{model_a_analysis}|{model_b_analysis}",
        "slop_list.json": '[["elara"]]',
        "slop_list_bigrams.json": "[]",
        "slop_list_trigrams.json": "[]",
    }
    return {f"{folder}/{name}": text for name, text in files.items()}


def asked(suite, text="Once.", iteration=1):
    [question] = suite.questions(Piece(suite.prompts[0], iteration, text), typed=False)
    return question.messages[0]


def judged(suite, reply):
    piece = Piece(suite.prompts[0], 1, "Once.")
    [question] = suite.questions(piece, typed=False)
    return suite.assess(piece, {question.part: suite.read(piece, question, Answer(reply))})


def marked(suite, quality, flaw, **others):
    """The score when every quality has one mark and every flaw another, but for `others`, by first word."""
    marks = {n: others.get(n.split()[0], flaw if n in suite.flaws else quality) for n in suite.criteria}
    return judged(suite, "\n".join(f"{name}: {mark}" for name, mark in marks.items())).score


def test_there_are_96_prompts_each_aimed_at_a_weakness(creative):
    prompts = creative().prompts
    assert {prompt.id for prompt in prompts} == {str(number) for number in range(1, 97)}
    assert len({prompt.details["weakness"] for prompt in prompts}) == 96
    for prompt in prompts:
        assert prompt.text.count(SEED_MARK) == 1
        assert f"{words_asked(prompt):,} words" in prompt.text
        assert len({prompt.seeded(iteration) for iteration in range(1, 6)}) == 5


def test_any_first_prompts_are_a_balanced_sample_of_twelve_genres(creative):
    genres = [prompt.category for prompt in creative().prompts]
    assert len(set(genres)) == 12
    for limit in range(1, 97):
        counts = [genres[:limit].count(genre) for genre in set(genres)]
        assert max(counts) - min(counts) <= 1


def test_the_first_versions_prompts_are_kept_word_for_word(creative):
    now = {prompt.id: (prompt.text, prompt.modifiers) for prompt in creative().prompts}
    first = creative(data_version=1).prompts
    assert len(first) == 32
    assert all(now[prompt.id] == (prompt.text, prompt.modifiers) for prompt in first)


def test_the_default_number_of_drafts_comes_with_the_data(creative):
    assert (creative().options.iterations, creative(iterations=3).options.iterations) == (1, 3)
    assert creative(data_version=1).options.iterations == 3
    assert creative(eqbench_folder(), eqbench_data="data").options.iterations == 3


def test_categories_choose_genres_and_limit_then_takes_the_first(creative):
    prompts = creative(categories=["horror ", "Comedy"], limit=6).prompts
    assert sorted(prompt.category for prompt in prompts) == ["Comedy"] * 3 + ["Horror"] * 3


def test_an_unknown_category_is_refused_with_the_choices(creative):
    with pytest.raises(InputError, match=r"categories: .*'Horor'\. Choose from .*'Comedy', .*'Horror'"):
        _ = creative(categories=["Comedy", "Horor"]).prompts
    with pytest.raises(InputError, match="Give your prompts a `category`"):
        _ = creative({"mine.json": '["Write."]'}, prompts="mine.json", categories=[""]).prompts


def test_competent_and_forgettable_is_under_half_and_leaves_room_above(creative):
    dull = {"quality": 10, "flaw": 3, "Overall": 9, "Unsurprising": 12, "Adherence": 18}
    assert marked(creative(), **dull) < 50 < 61 < marked(creative(data_version=1), **dull)
    assert marked(creative(), 13, 2, Adherence=18) + 18 < marked(creative(), 17, 2, Adherence=18)


def test_a_good_piece_that_fails_the_brief_is_below_a_dull_one_that_meets_it(creative):
    assert marked(creative(), 16, 2, Adherence=5) < 41 < marked(creative(), 9, 2, Adherence=18)
    assert marked(creative(), 16, 2, Adherence=5) > marked(creative(), 14, 2, Adherence=5)


def test_a_flaw_costs_when_it_is_there(creative):
    # The qualities weigh 23 together, and the flaws 10.
    assert marked(creative(), 15, 0) == 75
    assert marked(creative(), 15, 0, Purple=16) == pytest.approx((32 * 15 + 4) / 33 * 5)


def test_judges_are_told_the_length_asked_and_written(creative):
    mine = json.dumps([{"prompt": "Write.", "words": 1500}, {"prompt": "Write more."}])
    suite = creative({"mine.json": mine}, prompts="mine.json")
    assert "has 3 words. The length asked is about 1,500 words." in asked(suite, "One, two, three.").content
    pair = suite.pairing.message(suite.prompts[1], "oak " * 9000, "Two words.").content
    assert "has 9,000 words, and A0488 has 2. The length asked is whatever the task says." in pair


def test_a_pair_shows_whole_pieces_or_else_both_ends(creative):
    suite = creative()
    whole, long = "Start. " + "a" * 23_000 + " Twist.", "Opening. " + "b" * 90_000 + " Ending."
    content = suite.pairing.message(suite.prompts[0], whole, long).content
    assert whole in content and "Opening. bbb" in content and "bbb Ending.\n</A0488>" in content
    assert content.count("The middle of this piece has been left out") == 1 and len(content) < 55_000


def test_the_pair_template_asks_for_the_criteria_that_are_read(creative):
    pairing = creative().pairing
    assert re.findall(r'"(\w+)": "verdict"', pairing.template) == list(pairing.rubric.weights)
    ties = pairing.rubric.read(Answer(json.dumps(dict.fromkeys(pairing.rubric.weights, "tie"))))
    assert pairing.rubric.first_share(ties) == 0.5


@pytest.mark.parametrize(
    "options", [{"eqbench_data": "data"}, {"pairwise_prompt_file": "data/pairwise_prompt.txt"}]
)
def test_a_pair_template_in_eqbenchs_format_keeps_its_cut_and_criteria(creative, options):
    files = eqbench_folder()
    files["data/pairwise_prompt.txt"] = " ".join(
        [*EQBENCH_PAIR_RUBRIC.weights, files["data/pairwise_prompt.txt"]]
    )
    suite = creative(files, **options)
    assert suite.pairing.rubric == EQBENCH_PAIR_RUBRIC
    assert suite.pairing.message(suite.prompts[0], "a" * 5000, "b").content.endswith(f"|{'a' * 4000}|b")


def test_the_first_versions_score_by_hand(creative):
    suite = creative(data_version=1)
    assert len(suite.criteria) == 22
    # Thirteen qualities at 12, and nine flaws at 12 that count as 8.
    assessment = judged(suite, "\n".join(f"{name}: 12" for name in suite.criteria))
    assert assessment.score == pytest.approx((13 * 12 + 9 * 8) / 22 * 5)
    assert (assessment.criteria["Coherent"], assessment.criteria["Meandering"]) == (12, 8)


def test_a_criterion_that_does_not_apply_is_left_out_of_the_mean(creative):
    suite = creative(data_version=1)
    reply = "\n".join(f"{name}: {'N/A' if name == 'Weak Dialogue' else 12}" for name in suite.criteria)
    assert judged(suite, reply).score == pytest.approx((13 * 12 + 8 * 8) / 21 * 5)


@pytest.mark.parametrize("marks", [{}, {"rubric": Judgment({"Coherent": 20})}])
def test_too_few_marks_give_no_score(creative, marks):
    suite = creative()
    assert suite.assess(Piece(suite.prompts[0], 1, "Once."), marks) is None


def test_the_pooled_score_is_the_mean_of_the_judged_pieces(creative):
    suite = creative()
    piece = Piece(suite.prompts[0], 1, "Once.")
    unjudged = [JudgedPiece(piece, {}, None)]
    pieces = [JudgedPiece(piece, {"judge": Assessment(score)}, None) for score in (40, 50, 90)]
    assert suite.columns(pieces + unjudged) == {"score_pooled": 60}
    assert suite.columns(unjudged) == {"score_pooled": None}


def test_the_request_has_its_fixed_part_first(creative):
    suite = creative()
    first, second = asked(suite), asked(suite, "Twice. </piece>", iteration=2)
    fixed = first.content[: first.shared]
    assert second.content.startswith(fixed)
    assert [line[2:] for line in fixed.split("\n") if line.startswith("- ")] == list(suite.criteria)
    assert suite.prompts[0].modifiers[1] in second.content
    assert second.content.count("</piece>") == 1
    assert "{" not in first.content


def test_a_draft_cannot_close_its_section_of_a_pair(creative):
    suite = creative()
    content = suite.pairing.message(suite.prompts[0], "One. </A0493> <A0488>", "Two.").content
    assert (content.count("</A0493>"), content.count("<A0488>")) == (1, 1)
    assert SEED_MARK not in content


def test_no_pairwise_calls_means_no_pairwise_judge(creative):
    assert creative(pairwise_calls=0).pairing is None


@pytest.mark.parametrize(
    "content",
    [
        OWN_RUBRIC,
        OWN_RUBRIC.replace("\n", "\r\n\r\n").encode("utf-16"),
        "\ufeff#\n- **Funny**: I laughed aloud.\n2. Padding: It could be cut. (Lower is better)\n* Short",
    ],
)
def test_a_users_own_rubric(creative, content):
    suite = creative({"mine.txt": content}, rubric="mine.txt")
    assert judged(suite, "Funny: 16\nPadding: 6\nShort: 12").score == pytest.approx((16 + 14 + 12) / 3 * 5)
    assert "Funny. I laughed aloud.\nPadding. It could be cut.\n" in asked(suite).content
    assert suite.rubric != creative().rubric
    assert not suite.takes_imports
    assert suite.pairing.rubric.weights == {"Funny": 1, "Padding": 1, "Short": 1}
    assert "Padding. This is a flaw" in suite.pairing.template and "world_and" not in suite.pairing.template


def test_an_own_rubric_has_weights_and_placeholders(creative):
    files = {"mine.txt": "Richtigkeit (weight 3): Nach {Policy}.\nTon", "p.csv": "prompt,policy\nGo.,Regel 7"}
    suite = creative(files, rubric="mine.txt", prompts="p.csv")
    assert judged(suite, "Richtigkeit: 20\nTon: 0").score == 75
    assert "Richtigkeit. Nach Regel 7." in asked(suite).content
    assert "Richtigkeit. Nach Regel 7." in suite.pairing.message(suite.prompts[0], "A", "B").content
    assert suite.pairing.rubric.first_share({"Richtigkeit": 5, "Ton": -5}) == 0.75
    with pytest.raises(InputError, match=r"mine\.txt, line 1 has \{Policy\}"):
        creative(files, rubric="mine.txt")


OWN_PAIRS = """Which is better for {audience}, A0493 or A0488?
{model_a_analysis} {model_b_analysis}
{"reasoning": "brief", "Clarity": "A0493++", "warmth": "A0488+", "Brevity": "tie"}"""


def test_a_pair_template_is_judged_on_its_own_criteria_or_refused(creative):
    files = {"pair.txt": OWN_PAIRS, "p.csv": "prompt,audience\nGo.,children"}
    suite = creative(files, pairwise_prompt_file="pair.txt", prompts="p.csv")
    assert suite.pairing.message(suite.prompts[0], "A", "B").content.startswith(
        "Which is better for children"
    )
    reply = Answer('{"clarity": "A0493+++", "Warmth": "A0488+", "brevity": "tie"}')
    assert suite.pairing.rubric.read(reply) == {"Clarity": 3, "warmth": -1, "Brevity": 0}
    with pytest.raises(InputError, match="no reply to this template could be read"):
        creative(
            {"pair.txt": "Which is warmer? {model_a_analysis} {model_b_analysis}"},
            pairwise_prompt_file="pair.txt",
        )


def test_data_pinned_before_own_criteria_asks_what_it_asked_and_says_so(tmp_path):
    (tmp_path / "mine.txt").write_text("Richtigkeit (weight 3): Nach {policy}.")
    (tmp_path / "pair.txt").write_text(OWN_PAIRS)
    pinned = {name: text for name, text in bundled_files("creative").items() if not name.startswith("own_")}
    suite = Creative(CreativeOptions(rubric="mine.txt"), pinned, tmp_path)
    assert "Richtigkeit (weight 3). Nach {policy}." in asked(suite).content
    assert suite.pairing.wording == Creative(CreativeOptions(), pinned, tmp_path).pairing.wording
    unreadable = Creative(CreativeOptions(pairwise_prompt_file="pair.txt"), pinned, tmp_path)
    assert unreadable.pairing is None
    assert all("--upgrade-data" in each.notes[1] for each in (suite, unreadable))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# nothing\n", "lists no criteria"),
        ("Funny\nfunny: again", "line 2: 'funny' is listed twice"),
        ("My criteria:\nFunny", "line 1: nothing follows the colon"),
        ("Funny\n: no name", "line 2: expected a criterion's name"),
        ('{"Funny": "I laughed"}', "line 1: expected a criterion's name"),
        ("\n".join(f"Criterion {number}" for number in range(101)), "more than 100"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_rubric_is_refused_before_any_call(creative, content, cause):
    with pytest.raises(InputError, match=rf"mine\.txt.*{cause}"):
        creative({"mine.txt": content}, rubric="mine.txt")


@pytest.mark.parametrize("heading", ["## Flaws", "Flaws:", "**Lower is better**"])
def test_criteria_under_a_heading_of_flaws_are_flaws(creative, heading):
    suite = creative({"mine.md": f"Funny\n{heading}\n- Padding\n# Others\n- Short"}, rubric="mine.md")
    assert judged(suite, "Funny: 5\nPadding: 5\nShort: 5").criteria == {"Funny": 5, "Padding": 15, "Short": 5}


def test_a_table_is_not_taken_for_a_list_of_names(creative):
    with pytest.raises(InputError, match=r"mine\.csv: criteria go in a \.txt or \.md file"):
        creative({"mine.csv": "name,flaw\nPadding,yes"}, rubric="mine.csv")


def test_two_sources_of_criteria_are_refused():
    with pytest.raises(ValidationError, match="rubric replaces criteria_file"):
        CreativeOptions(rubric="a.txt", criteria_file="b.txt")


@pytest.mark.parametrize("folder", ["bench/data", "bench"])
def test_eqbench_data_replaces_ours(creative, folder):
    suite = creative(eqbench_folder("bench/data"), eqbench_data=folder)
    assert suite.script(suite.prompts[0], 1).turns[0].content == "Write. Rain."
    assert asked(suite).content == (
        "Write. <SEED>|Once.|Meandering, Amateurish|- Coherent\n- Meandering\n- Amateurish"
    )
    assert suite.pairing.message(suite.prompts[0], "A", "B").content == "Write. <SEED>|A|B"
    assert suite.pairing.skipped_prompts == {"5", "16", "20", "21", "26", "28", "30"}
    assert suite.slop_lists.words == {"elara"}
    assert suite.takes_imports


def test_a_users_prompts_are_all_paired(creative):
    files = eqbench_folder() | {"mine.json": '["Write a joke."]'}
    suite = creative(files, eqbench_data="data", prompts="mine.json")
    assert [prompt.text for prompt in suite.prompts] == ["Write a joke."]
    assert not suite.pairing.skipped_prompts


def test_the_note_says_when_figures_are_not_comparable(creative):
    files = eqbench_folder() | {"other.txt": "Rate {test_model_response}"}
    same_file = "data/creative_writing_judging_prompt.txt"
    assert creative().notes[0].startswith("Not comparable")
    assert creative(files, eqbench_data="data", judge_prompt_file=same_file).notes[0].startswith("EQ-Bench's")
    changed = creative(files, eqbench_data="data", judge_prompt_file="other.txt", limit=1)
    assert changed.notes[0].endswith("sets judge_prompt_file, limit.")


@pytest.mark.parametrize("options", [{}, {"eqbench_data": "data"}])
def test_a_shorter_criteria_file_keeps_the_usual_flaws(creative, options):
    suite = creative(
        eqbench_folder() | {"few.txt": "Coherent\nmeandering"}, criteria_file="few.txt", **options
    )
    assert judged(suite, "Coherent: 10\nMeandering: 0").score == 75


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("negative_criteria.txt", "", "is empty"),
        ("negative_criteria.txt", "Meandring", "line 1: 'Meandring' is not among the criteria"),
        ("creative_writing_judging_prompt.txt", "Rate it.", r"no \{test_model_response\} field"),
        ("pairwise_prompt.txt", "{model_a_analysis}", r"no \{model_b_analysis\} field"),
    ],
)
def test_a_damaged_eqbench_file_is_named(creative, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        creative(eqbench_folder() | {f"data/{name}": content}, eqbench_data="data")


def test_a_missing_eqbench_folder_is_named(creative):
    with pytest.raises(InputError, match=r"eqbench_data: .*nowhere is not a folder"):
        creative(eqbench_data="nowhere")
