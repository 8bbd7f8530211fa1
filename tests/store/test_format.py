"""A workspace stored by an earlier release opens whole, and costs nothing to upgrade.

Each fixtures/format-N.zip was written by the first release of its format, against the simulated provider.
Never rebuild one. format-3-batch.zip has two batches out, and its remote.json is the provider's side of them.
fixtures/format-1-requests.json has the `request_hash` of each request that the release makes in
`add_a_model`, and of every pair that it could have chosen.
"""

import hashlib
import json
import random
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tomlkit

from tests.suites.voice.simulated import JOBS, section, verdicts
from tests.support.batches import BatchProvider, RemoteBatch
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.suites.rules import first_version, rules_of

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1.zip"
SUITES = ("creative", "longform", "elements", "creativity", "voice")


@pytest.fixture
def stored(space, request):
    with zipfile.ZipFile(FIXTURE.with_name(f"format-{getattr(request, 'param', 1)}.zip")) as archive:
        archive.extractall(space.root)
    space.env["SIM_URL"] = space.url
    return space


@pytest.mark.parametrize(
    "stored", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3, 4))], indirect=True
)
def test_each_format_opens_whole_and_its_ledger_still_answers(stored, provider):
    def boards():
        kept = ("score", "judged", "pairs_judged", "cost_usd")
        return {
            s: {m: [row[name] for name in kept] for m, row in stored.board("--suite", s).items()}
            for s in SUITES
        }

    before = boards()
    assert all(set(board) == {"w-30", "w-70"} for board in before.values())
    assert stored.run()["calls"] == 0
    # With the tables gone, every request is built again by today's code and must find its stored reply.
    for path in (stored.root / ".writebench" / "tables").rglob("*.parquet"):
        path.unlink()
    assert stored.run()["reused"] > 50
    assert (boards(), provider.count()) == (before, 0)


@pytest.mark.parametrize("stored", [3], indirect=True)
def test_format_3_keeps_a_task_with_its_imported_and_served_checkpoints(stored, provider):
    before = stored.board("--suite", "support")
    assert set(before) == {"w-30", "w-70", "w-70@step-2", "tuned@step-1"}
    assert stored.run("--suite", "support")["calls"] == 0
    after = stored.board("--suite", "support")
    assert all(row.items() <= after[model].items() for model, row in before.items()) and provider.count() == 0


@pytest.mark.parametrize("stored", ["3-batch"], indirect=True)
def test_a_batch_that_format_3_sent_is_collected_and_not_sent_again(stored):
    with closing(BatchProvider("openai")) as hosted:
        remote = json.loads((stored.root / "remote.json").read_text())
        hosted.batches = {batch["id"]: RemoteBatch(**batch) for batch in remote}
        stored.env["SIM_URL"] = hosted.url
        with closing(sqlite3.connect(stored.root / ".writebench/ledger.sqlite")) as ledger, ledger:
            moved = "UPDATE writebench_batches SET terms = json_set(terms, '$.endpoint.base_url', ?)"
            ledger.execute(moved, (hosted.url,))
        assert stored.run()["calls"] == 22 and list(stored.board()) == ["w-70", "w-30"]
        assert {call.kind for call in hosted.submitted} == {"rubric", "pair"} and not hosted.calls


def request_hash(body):
    body = {name: value for name, value in body.items() if not name.startswith("stream")}  # how it travels
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:12]


def respond(call):
    """Drafts are longer than the first cut of pairs, and depend on nothing but the request."""
    if call.kind == "draft":
        letters = random.Random(f"{call.model}{call.text}").randbytes(2400).hex(" ", 3)
        return f"[[q=0.5]] {letters}."
    return verdicts(section(call, "draft")) if JOBS["judge"] in call.text else None


def reconfigure(space, suites, *models):
    path = space.root / "writebench.toml"
    config = tomlkit.parse(path.read_text()).unwrap()
    config["models"] += [{"id": model, "provider": "sim"} for model in models]
    path.write_text(tomlkit.dumps(config | {"suites": suites}))


def add_a_model(space, provider):
    """Each suite's number of drafts is left to its default."""
    provider.respond = respond
    suites = {"creative": {"limit": 2, "pairwise_calls": 8}, "longform": {"limit": 1}, "voice": {"limit": 1}}
    reconfigure(space, suites, "w-50")
    space.run()


@pytest.mark.slow
def test_format_1_asks_about_a_new_model_as_the_first_release_did(stored, provider):
    recorded = json.loads(FIXTURE.with_name("format-1-requests.json").read_text())
    pinned = {path: path.read_bytes() for path in (stored.root / ".writebench" / "data").iterdir()}
    add_a_model(stored, provider)
    pairs = {request_hash(call.body) for call in provider.calls if call.kind == "pair"}
    others = sorted(request_hash(call.body) for call in provider.calls if call.kind != "pair")
    assert others == recorded["others"]
    assert len(pairs) >= 8 and pairs <= set(recorded["pairs"])
    assert pinned == {path: path.read_bytes() for path in pinned}


@pytest.mark.parametrize("suite", ["creative", "longform"])
def test_the_first_version_of_the_data_is_what_format_1_pinned(suite):
    with zipfile.ZipFile(FIXTURE) as archive:
        pinned = json.loads(archive.read(f".writebench/data/{suite}.json"))
    files = first_version(bundled_files(suite))
    assert {name: files[name] for name in pinned} == pinned
    assert rules_of(files) == rules_of(pinned)


@pytest.mark.slow
def test_an_upgrade_reuses_the_drafts_of_the_prompts_that_are_kept(stored, provider):
    reconfigure(stored, {"creative": {"pairwise_calls": 0, "models": ["w-30"]}})
    stored.run()
    assert stored.board()["w-30"]["drafts"] == 32 * 3
    provider.forget()
    stored.run("--upgrade-data")
    row = stored.board()["w-30"]
    assert (provider.count("draft"), provider.count("rubric"), row["drafts"]) == (64, 96, 96)
    assert [each["prompts"] for each in row["genres"].values()] == [8] * 12
    # The later iterations of the 32 are off the board, and come back when they are asked for.
    reconfigure(stored, {"creative": {"pairwise_calls": 0, "models": ["w-30"], "iterations": 3}})
    provider.forget()
    stored.run()
    assert provider.count("draft") == 64 * 2


def test_a_newer_format_is_refused_and_left_alone(stored):
    store = stored.root / ".writebench"
    (store / "format.json").write_text(json.dumps({"format": 99}))
    files = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    for command in ("run", "leaderboard"):
        said = stored.cli(command, status=2).stderr
        assert "format 99" in said and "Upgrade WriteBench" in said
    assert files == {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def test_reasoning_that_was_stored_in_a_draft_is_flagged_and_stripped_only_on_request(stored, provider):
    store = stored.root / ".writebench"
    path = next((store / "tables/creativity/drafts").glob("w-30*/1.parquet"))
    table = pd.read_parquet(path)
    story = table.text[0]
    table.loc[0, "text"] = f"[THINK]A plan.[/THINK]{story}"
    pq.write_table(pa.Table.from_pandas(table, pq.read_schema(path)), path)
    with closing(sqlite3.connect(store / "ledger.sqlite")) as ledger, ledger:
        change = "UPDATE writebench_calls SET reply = json_set(reply, '$.text', ?) WHERE reply ->> 'text' = ?"
        assert ledger.execute(change, (table.text[0], story)).rowcount
    said = " ".join(stored.cli("run", "--suite", "creativity").stdout.split())
    assert "Reasoning was left in" in said and "--upgrade-data" in said
    assert "Reasoning" not in stored.cli("run", "--suite", "creativity", "--upgrade-data").stdout
    assert story in set(stored.table("drafts", "creativity").query("current").text) and provider.count() == 0
