"""Real stories and judge replies from EQ-Bench's reports give its published scores."""

import gzip
import json
from collections import defaultdict
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from tests.support.provider import HANG, error
from tests.support.workspace import wait_until
from writebench_dagster.errors import Unreadable
from writebench_dagster.rating.inputs import Pieces
from writebench_dagster.rating.scores import model_scores
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.records import Answer, JudgedPiece, Piece
from writebench_dagster.suites.creative import Creative, CreativeOptions
from writebench_dagster.suites.longform.suite import Longform, LongformOptions

TOLERANCE = 0.3
OLDER_RUBRIC = {"gpt-4o-mini": 0.6}
DECAYS, HOLDS = "mistral-medium-3", "gemini-2.0-flash-001"


def rows_of(reference, name):
    with gzip.open(reference / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


class CreativeReports:
    def __init__(self, reference):
        self.data = str(reference / "eqbench-creative")
        self.suite = Creative(CreativeOptions(eqbench_data=self.data), bundled_files("creative"), Path())
        self.rows = defaultdict(lambda: defaultdict(list))
        for row in rows_of(reference, "creative"):
            if row["story"]:
                self.rows[row["model"]][str(row["prompt_id"])].append(row)
        self.published = {
            row["model"]: 5 * row["creative_writing_score"]
            for row in rows_of(reference, "creative_published")
            if row["commit"] == "ee91527"
        }

    def scores(self, model):
        """Each readable story's prompt number and score."""
        for number, prompt in enumerate(self.suite.prompts):
            for row in self.rows[model][prompt.id]:
                piece = Piece(prompt, 1, row["story"])
                if assessment := assessed(self.suite, piece, [row["judge_reply"]]):
                    yield number, assessment.score

    def replies(self, model):
        """By the request's last message, what the writer said and then what the judge said."""
        for prompt in self.suite.prompts:
            for iteration, row in enumerate(self.rows[model][prompt.id], 1):
                yield (model, prompt.seeded(iteration)), row["story"]
                [question] = self.suite.questions(Piece(prompt, iteration, row["story"].strip()), False)
                yield ("judge", question.messages[0].content), row["judge_reply"]


class LongformReports:
    def __init__(self, reference):
        self.data = str(reference / "eqbench-longform")
        self.suite = Longform(LongformOptions(eqbench_data=self.data), bundled_files("longform"), Path())
        prompts = {prompt.id: prompt for prompt in self.suite.prompts}
        self.stories = defaultdict(list)
        for row in rows_of(reference, "longform"):
            if not row["error"]:
                written = [text.strip() for text in (*row["planning"], *(c["text"] for c in row["chapters"]))]
                judged = [*(chapter["judge_reply"] for chapter in row["chapters"]), row["final_judge_reply"]]
                piece = self.suite.assemble(prompts[str(row["prompt_id"])], 1, written)
                self.stories[row["model"]].append((piece, judged))
        published = rows_of(reference, "longform_published")
        self.published = {row["model"]: row["overall_score_100"] for row in published}

    def columns(self, model):
        opinions = [(piece, assessed(self.suite, piece, replies)) for piece, replies in self.stories[model]]
        return self.suite.columns([JudgedPiece(piece, {"judge": one}, None) for piece, one in opinions])

    def replies(self, model):
        """By the request's messages, what the writer said at each turn and then what the judge said."""
        for piece, judged in self.stories[model]:
            conversation = []
            for turn, reply in zip(self.suite.script(piece.prompt, 1).turns, piece.parts, strict=True):
                conversation.append(turn.content)
                yield (model, "\n".join(conversation)), reply
                conversation.append(reply)
            for question, reply in zip(self.suite.questions(piece, False), judged, strict=True):
                yield ("judge", question.messages[0].content), reply


def assessed(suite, piece, replies):
    marks = {}
    for question, reply in zip(suite.questions(piece, False), replies, strict=True):
        with suppress(Unreadable):
            marks[question.part] = suite.read(piece, question, Answer(reply))
    return suite.assess(piece, marks)


@pytest.fixture(scope="module")
def creative(reference):
    return CreativeReports(reference)


@pytest.fixture(scope="module")
def longform(reference):
    return LongformReports(reference)


def test_every_creative_model_has_its_published_score(creative):
    assert len(creative.published) == 15
    rows = [(n, *each) for n, model in enumerate(creative.published) for each in creative.scores(model)]
    model, prompt, score = map(np.array, zip(*rows, strict=True))
    published = pytest.approx(list(creative.published.values()), abs=TOLERANCE)
    assert [score[model == n].mean() for n in range(15)] == published
    assert list(model_scores(15, Pieces(model, prompt, np.ones_like(model), score)).value) == published


@pytest.mark.slow
def test_every_longform_model_has_its_published_score(longform):
    assert len(longform.published) == 22
    for model, published in longform.published.items():
        tolerance = OLDER_RUBRIC.get(model, TOLERANCE)
        assert longform.columns(model)["score_unpenalized"] == pytest.approx(published, abs=tolerance), model


@pytest.mark.slow
def test_both_suites_over_http(creative, longform, provider, space):
    short, long = ["deepseek-ai/DeepSeek-R1", "google/gemma-2-9b-it"], [DECAYS, HOLDS]
    replies = dict(chain(*map(creative.replies, short), *map(longform.replies, long)))
    # Only a request that matches the reports to the letter is answered.
    provider.respond = lambda call: replies.get((call.model, call.text), error(400, "not in the reports"))
    suites = {
        "creative": {"eqbench_data": creative.data, "models": short, "pairwise_calls": 0},
        "longform": {"eqbench_data": longform.data, "models": long},
    }
    assert space.configure(short + long, suites=suites).run()["calls"] == 2 * 96 * 2 + 2 * 12 * (13 + 9)

    board = space.board("--suite", "creative")
    for model in short:
        assert board[model]["score"] == pytest.approx(creative.published[model], abs=TOLERANCE)

    board = space.board("--suite", "longform")
    for model in long:
        assert board[model]["score_unpenalized"] == pytest.approx(longform.published[model], abs=TOLERANCE)
    assert board[HOLDS]["score"] == pytest.approx(board[HOLDS]["score_unpenalized"])
    decays = board[DECAYS]
    lost = [
        before - after
        for before, after in zip(decays["chapters_unpenalized"], decays["chapters"], strict=True)
    ]
    assert min(lost[4:]) > lost[0]
    assert decays["score"] < decays["score_unpenalized"] - 5


def turn_of(call):
    return (len(call.body["messages"]) + 1) // 2


@pytest.mark.slow
def test_an_interrupted_story_resumes_at_its_turn(provider, space):
    space.configure(["w-50"], suites={"longform": {"limit": 1}})
    provider.respond = lambda call: HANG if turn_of(call) == 9 else None
    process = space.start("run")
    try:
        wait_until(lambda: provider.count("draft") == 9, what="the ninth turn")
    finally:
        process.kill()
        process.communicate()
    interrupted = provider.calls[-1].text
    provider.respond = lambda call: None
    provider.forget()
    space.run()
    assert [turn_of(call) for call in provider.calls if call.kind == "draft"] == [9, 10, 11, 12, 13]
    assert provider.calls[0].text == interrupted
    assert provider.count("rubric") == 9


def test_a_story_that_overflows_the_context_is_reported_as_such(provider, space):
    space.configure(["w-30", "w-70"], suites={"longform": {"limit": 1}})
    overflow = error(
        400, "This model's maximum context length is 8192 tokens.", code="context_length_exceeded"
    )
    provider.respond = lambda call: overflow if call.model == "w-30" and turn_of(call) == 10 else None
    report = space.cli("run", status=3)
    assert "overflow" in report.stdout + report.stderr
    assert provider.count("rubric") == 9
    drafts = space.table("drafts", "longform").set_index("model")
    assert list(drafts.loc["w-30", "flags"]) == ["context_overflow"]
    assert "overflows the model's context" in drafts.loc["w-30", "error"]
