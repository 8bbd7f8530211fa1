import shutil

import pytest

from tests.support.provider import Provider, simulated
from tests.support.workspace import Space
from writebench_dagster.judging.pairwise import FIRST, SECOND

SCRIPT = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"
HOSTILE = "=1+1 <img src=x onerror=document.title='run'>"
SLOP = "It was *a testament* to the tapestry. It was not fear but hunger."
MODELS = [
    {"id": "w-80", "price": {"input": 1, "output": 40}},
    {"id": "w-79", "name": HOSTILE, "price": {"input": 1, "output": 4}},
    {"id": "w-20", "price": {"input": 1, "output": 10}},
]
SIZE = {"limit": 6, "pairwise_calls": 12}


def respond(call):
    if call.kind == "draft":
        return f"{simulated(call, 60)}\n\n{SLOP}\n\n---\n\n{SCRIPT}"
    if call.kind == "pair":
        return simulated(call).replace("Weighed.", f"{FIRST} is <b>warmer</b> than {SECOND}.")
    return f"Analysis of {SCRIPT}\n{simulated(call)}" if call.kind == "rubric" else None


def files_of(folder):
    """By path, what changes when a file is written again."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in found}


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A workspace with its report, which tests may only read."""
    provider = Provider()
    provider.respond = respond
    space = Space(tmp_path_factory.mktemp("reported"), provider.url).configure(MODELS, **SIZE)
    try:
        space.run()
    finally:
        provider.close()
    space.cli("report")
    return space


@pytest.fixture
def copied(reported, space, provider):
    """The same, to change."""
    shutil.copytree(reported.root, space.root, dirs_exist_ok=True)
    provider.respond = respond
    return space.configure(MODELS, **SIZE)
