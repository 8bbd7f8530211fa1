"""`init --task`."""

import csv
import json
import tomllib

import openpyxl
import pytest

from tests.suites.task.simulated import judge

SENTENCE = "replies to customer complaints, in German"
DESIGN = {
    "context": ["reference"],
    "template": 'Antworte in {Sie-Form} auf "diese" Mail:\n{ticket}',
    "rubric": [
        {"name": "Richtig", "guidance": "Folgt {den} Regeln.", "weight": 3, "flaw": False},
        {"name": "Floskeln", "guidance": "Leere\nWorte.", "weight": 2, "flaw": True},
    ],
    "language": "de",
    "max_words": None,
    "cases": [{"ticket": f"- Paket {n} fehlt, schöne Grüße", "reference": f"GEHEIM {n}"} for n in range(20)],
}


def drafting(provider, design=DESIGN):
    def respond(call):
        return f"```json\n{json.dumps(design)}\n```" if "Design the test." in call.text else judge(call)

    provider.respond = respond


def table(space, name):
    return tomllib.loads((space.root / "writebench.toml").read_text())["suites"][name]


def spreadsheet(space, rows):
    book = openpyxl.Workbook()
    for row in [["Ticket", "Policy"], *([f"Where is parcel {n}?", f"SECRET {n}"] for n in range(rows))]:
        book.active.append(row)
    book.save(space.root / "cases.xlsx")


@pytest.mark.slow
def test_a_model_drafts_a_task_that_runs_and_is_priced_first(space, provider):
    drafting(provider)
    space.configure()
    assert "will draft a rubric, a template and 20 prompts. About 1 call" in (
        space.cli("init", "--task", SENTENCE, "--dry-run").stdout
    )
    assert provider.count() == 0 and not (space.root / "tasks").exists()
    space.cli("init", "--task", SENTENCE)
    assert table(space, "replies")["checks"] == {"language": "de"}
    rubric = (space.root / "tasks/replies/rubric.txt").read_text()
    assert rubric.startswith("# Model-written") and "Floskeln (flaw, weight 2): Leere Worte." in rubric
    assert "has a suite called replies" in space.cli("init", "--task", SENTENCE, status=2).stderr
    assert provider.count() == 1
    provider.forget()
    space.run("--suite", "replies")
    assert list(space.board("--suite", "replies")) == ["w-70", "w-30"]
    drafts = {call.text for call in provider.calls if call.kind == "draft"}
    assert len(drafts) == 20
    assert 'Antworte in {Sie-Form} auf "diese" Mail:\n- Paket 0 fehlt, schöne Grüße' in drafts


def test_a_few_examples_are_kept_and_added_to(space, provider):
    drafting(provider)
    (space.root / "few.csv").write_text("id;ticket;reference\n4;Wo ist es?;Sagen, wo\n7;Zu spät!;Bedauern\n")
    space.configure().cli("init", "--task", SENTENCE, "--from", "few.csv", "--suite", "mail")
    assert "Wo ist es?" in provider.calls[0].text
    with (space.root / "tasks/mail/prompts.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["origin"] for row in rows] == ["yours"] * 2 + ["model-written"] * 18
    assert [row["id"] for row in rows[:2]] == ["4", "7"] and len({row["id"] for row in rows}) == 20


@pytest.mark.parametrize(
    "fault", [{"template": "{tikcet}"}, {"template": "{ticket} {reference}"}, {"cases": []}, {"rubric": []}]
)
def test_a_design_that_could_not_run_writes_nothing(space, provider, fault):
    drafting(provider, DESIGN | fault)
    before = (space.configure().root / "writebench.toml").read_text()
    assert "The task was not made" in space.cli("init", "--task", SENTENCE, status=3).stderr
    assert (space.root / "writebench.toml").read_text() == before and not (space.root / "tasks").exists()


@pytest.mark.parametrize(
    ("sentence", "name", "prompts"),
    [(SENTENCE, "support", 20), ("product descriptions", "products", 12), ("summaries", "summaries", 10)],
)
def test_without_a_key_it_writes_a_worked_example_that_runs(space, sentence, name, prompts):
    said = space.cli("init", "--task", sentence).stderr
    assert "a worked example, which a model wrote" in said and "OPENROUTER_API_KEY" in said
    config = tomllib.loads((space.root / "writebench.toml").read_text())
    assert list(config["suites"]) == [name]
    space.configure(["w-70"], suites=config["suites"]).run()
    assert space.board()["w-70"]["judged"] == prompts


def test_without_a_key_a_users_table_is_used_as_it_is(space, provider):
    spreadsheet(space, 3)
    assert "Writers are sent: ticket. Only judges see: policy." in (
        space.cli("init", "--task", "replies that cost ${X} {or} less", "--from", "cases.xlsx").stdout
    )
    assert table(space, "replies")["prompts"] == "cases.xlsx"
    space.configure(["w-70"], suites={"replies": table(space, "replies")}).run()
    assert [("SECRET" in call.text) for call in provider.calls] == [c.kind != "draft" for c in provider.calls]
