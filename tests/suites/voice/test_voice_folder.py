import docx
import pytest

from tests.support.exports import pdf
from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.suites.voice.rubric import WEIGHTED, parse_metric, parse_weights
from writebench_dagster.suites.voice.tasks import Task, parse_task

FILES = bundled_files("voice")


@pytest.mark.parametrize(
    "text",
    [
        "Length: 1200 words\n\n## Brief\n\nOn tides.\n\n## Research\n\nTwo a day.",
        "**Target length:** about 1,200 words\n**Brief:** On tides.\n**Research:** Two a day.",
        "# Brief\nOn tides.\n## Length\n1.000–1.400\n\nResearch notes\n-----\nTwo a day.",
        "<!-- a note -->\n- words: 1\u202f200\n\nOn tides.\n\nRESEARCH\n\nTwo a day.",
        "## Research\nTwo a day.\n## Brief\nOn tides.\nWord count = 1200",
    ],
)
def test_a_task_is_read_as_people_type_it(text):
    assert parse_task("t", text, "t.md") == Task("t", "", "On tides.", "Two a day.", 1200)


def test_a_task_survives_being_written_out():
    task = Task("t", "Tides", "Research shows little.", "## Boats\n\nLength: 12 metres", 300)
    assert parse_task("t", task.markdown(), "t.md") == task


def test_a_length_may_be_given_in_the_brief():
    assert parse_task("t", "A 300-word talk, with a title of 8 words.", "t.md").words == 300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Length: 5 minutes\nOn tides.", "not a number of words"),
        ("Length: 0\nOn tides.", "outside 1 to"),
        ("100 words on tides, then 200 words on waves.", "several lengths"),
        ("# Tides\nLength: 300\n## Research\nTwo a day.", "has no brief"),
    ],
)
def test_a_bad_task_is_named(text, message):
    with pytest.raises(InputError, match=rf"t\.md.*{message}"):
        parse_task("t", text, "t.md")


def test_weights_may_be_a_list():
    text = "My weights: mostly tone\n" + "\n".join(f"- **{name.upper()}**: 2,5%" for name in WEIGHTED)
    assert parse_weights(text, "weights.md") == dict.fromkeys(WEIGHTED, 2.5)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("| Openning | 8 |", "'Openning' is not a metric"),
        ("", "no weight for Opening"),
        ("| Opening | -1 |", "Opening weighs '-1'"),
        ("| Opening | 1,000 |", "Opening weighs '1,000'"),
        ("| Clarity | 8 |", "Clarity two weights"),
    ],
)
def test_bad_weights_are_named(row, message):
    with pytest.raises(InputError, match=message):
        parse_weights(FILES["weights.md"].replace("| Opening | 8 |", row), "weights.md")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("## Level 3", "", "lacks `## Level 3`"),
        ("Level 3", "Level 7", "too many"),
        ("5. No slop at all.", "", "list of 5"),
    ],
)
def test_a_metric_needs_all_its_levels(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_metric("Slop", FILES["metrics/slop.md"].replace(old, new), "slop.md")


def test_the_example_voice_is_complete_and_labelled(voice):
    suite = voice()
    assert len(suite.prompts) == 10 and suite.options.iterations == 5
    assert all(prompt.details["research"] for prompt in suite.prompts)
    assert len(suite.voice.weights) == 10 and len(suite.voice.metrics) == 9
    for metric in suite.voice.metrics:
        assert ["Example:" in level for level in metric.levels] == [True] * 6
        assert len(metric.typed_levels) == 5
    assert "which a model wrote" in suite.notes[0]


def test_word_and_html_files_are_read(folder, voice):
    task = docx.Document()
    for line in ("Length: 250 words", "Brief", "On kettles."):
        task.add_paragraph(line)
    task.save(folder / "tasks" / "kettle.docx")
    (folder / "research").mkdir()
    (folder / "research" / "kettle.html").write_text("<p>Water <b>boils</b>.</p>")
    suite = voice(folder="voice")
    kettle = next(prompt for prompt in suite.prompts if prompt.id == "kettle")
    assert kettle.details == {"brief": "On kettles.", "research": "Water boils.", "words": 250}
    assert suite.notes == []


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("voice.md", "<!-- fill me -->", r"voice\.md is missing or not filled in"),
        ("examples/old.pdf", "%PDF-", r"old\.pdf is damaged"),
        ("tasks/ice.txt", "On ice.", "have the same name"),
        ("tasks/more/ice.md", "On ice.", "A task is one file"),
        ("research/icee.md", "Cold.", "belongs to no task"),
        ("metrics/humour.md", "Funny?", "is no metric"),
    ],
)
def test_a_fault_in_the_folder_is_named(folder, voice, path, text, message):
    (folder / path).parent.mkdir(exist_ok=True)
    (folder / path).write_text(text)
    with pytest.raises(InputError, match=message):
        _ = voice(folder="voice").prompts


def test_a_reference_piece_reaches_no_writer_or_judge(folder, voice):
    piece = (folder / "examples" / "fridge.md").read_text()
    (folder / "references").mkdir()
    (folder / "references" / "ice.txt").write_text("An edited copy.\n\n" + piece.upper())
    suite = voice(folder="voice")
    shown = [suite.script(prompt, 1).turns[0].content for prompt in suite.prompts] + [*suite.rubric.values()]
    assert not any("mind the fluff" in text.lower() for text in shown)
    assert "wet butter" in shown[0]

    with (folder / "tasks" / "ice.md").open("a") as task:
        task.write(piece)
    with pytest.raises(InputError, match="Writers would see the reference piece"):
        _ = voice(folder="voice").prompts


def test_a_users_own_prompts_take_words_and_research(tmp_path, voice):
    (tmp_path / "mine.csv").write_text(
        "id,prompt,words,research\na,On kettles.,250,Water boils.\nb,On toast.,,\n"
    )
    kettles, toast = voice(prompts="mine.csv").prompts
    assert kettles.details == {"brief": "On kettles.", "research": "Water boils.", "words": 250}
    assert toast.details["words"] == 336  # the median of 327, 336, 336 and 367, by `wc -w`


def test_how_an_editor_saves_a_file_does_not_change_a_request(folder, voice):
    for path in folder.rglob("*.md"):
        path.write_text(path.read_text().replace(" ", "\u00a0").replace("\n", " \r\n"), encoding="utf-16")
    resaved, original = voice(folder="voice"), voice()
    assert resaved.prompts == original.prompts
    assert resaved.rubric == original.rubric


def test_a_pdf_is_a_past_piece_but_no_reference(folder, voice):
    (folder / "examples" / "ferry.pdf").write_bytes(pdf([(11, 600, "We took the ferry.")]))
    assert voice(folder="voice").voice.examples["ferry"] == "We took the ferry."
    (folder / "references").mkdir(exist_ok=True)
    (folder / "examples" / "ferry.pdf").rename(folder / "references" / "ferry.pdf")
    with pytest.raises(InputError, match=r"ferry\.pdf cannot be read"):
        voice(folder="voice").default_prompts()
