"""The benchmark of the judge templates, and the relay that it can be answered through."""

import json
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import templates
from benchmarks.relay import Relay
from tests.support.provider import FIRST, SECOND, rubric_reply
from tests.support.workspace import wait_until
from writebench_dagster.suites.creative import EQBENCH_PAIR_RUBRIC


@pytest.fixture
def relay(tmp_path):
    with Relay(tmp_path / "relay", 0) as served:
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.shutdown()


def post(relay, path, body):
    request = urllib.request.Request(f"http://127.0.0.1:{relay.server_port}{path}", json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


def test_the_relay_waits_for_a_reply_and_then_keeps_it(relay):
    asked = ("/new/v1/chat/completions", {"model": "secret", "messages": [{"content": "Is it café?"}]})
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(post, relay, *asked)
        [request] = wait_until(lambda: [p for p in relay.folder.glob("new/*") if p.stat().st_size])
        assert request.read_text(encoding="utf-8") == "Is it café?" and not waiting.done()
        request.with_name(request.name.replace("request", "reply")).write_text("Yes.")
        assert waiting.result() == post(relay, *asked) == "Yes."


@pytest.mark.parametrize(
    ("path", "status"), [("/../v1/chat/completions", 404), ("/v1/chat/completions", 400)]
)
def test_the_relay_refuses_what_is_no_request(relay, path, status):
    with pytest.raises(urllib.error.HTTPError, match=str(status)):
        post(relay, path, {"prompt": "Hello."})
    assert not relay.folder.exists()


@pytest.mark.slow
def test_the_figures_follow_the_judge(reference, provider, capsys):
    """Under the new templates it knows every label. Under the old it is contrary, or picks the first."""
    stories, pairs = templates.reference_stories(reference), templates.expert_pairs(reference)
    assert len({story.piece.text for story in stories}) == 30
    assert stories[0].published < 35 and stories[-1].published > 85

    def respond(call):
        text, is_new = call.text, "counted for you" in call.text
        if call.kind == "rubric":
            rank = next(n for n, story in enumerate(stories) if story.piece.text in text)
            return rubric_reply(text, lambda: (rank if is_new else 29 - rank) * 20 / 29)
        winner = FIRST
        if is_new:
            pair = next(pair for pair in pairs if all(each in text for each in pair.texts))
            winner = (
                FIRST
                if (text.index(pair.texts[0]) < text.index(pair.texts[1])) == (pair.vote > 0.5)
                else SECOND
            )
        return json.dumps(dict.fromkeys(EQBENCH_PAIR_RUBRIC.weights, f"{winner}++"))

    provider.respond = respond
    templates.main(["--url", provider.url])
    rows = (line.split("|")[1:-1] for line in capsys.readouterr().out.split("\n") if line.startswith("|"))
    table = {title: [cell.split(" ")[0] for cell in cells] for title, *cells in rows}
    assert provider.count() == 204
    assert table["Spearman with the published scores"][:2] == ["-1.00", "1.00"]
    assert table["Agreement with the experts, one call"] == ["0.50", "1.00", "0.50"]
    assert table["Pairs whose winner flips with the order"] == ["1.00", "0.00", "-1.00"]
