import random
import shutil

import pytest

from tests.support.provider import QUALITY, Provider, rubric_reply, simulated
from tests.support.workspace import Space

MODELS = ["openai/w-60", "openai/w-40", "google/w-62", "google/w-45", "mistralai/w-50", "mistralai/w-30"]
JUDGES = ["openai/judge", "google/judge"]
MARKUP = "<img src=x onerror=\"document.title='run'\"> <b>bold</b>"


def partial_to_openai(call):
    """Drafts carry a watermark of their lab, and OpenAI's judge adds 10 points out of 100 for its own."""
    if call.kind == "draft":
        return f"{simulated(call)} {MARKUP}" + " ###" * call.model.startswith("openai")
    if call.kind == "rubric":
        chance, quality = random.Random(call.identity), float(QUALITY.findall(call.text)[-1])
        favour = 2 * (call.model.startswith("openai") and "</b> ###" in call.text)
        return rubric_reply(call.text, lambda: 20 * quality + favour + chance.gauss(0, 0.7))
    return None


@pytest.fixture(scope="session")
def judged_once(tmp_path_factory):
    provider = Provider(words=60)
    provider.respond = partial_to_openai
    space = Space(tmp_path_factory.mktemp("judged"), provider.url).configure(MODELS, JUDGES, limit=3)
    try:
        space.run()
    finally:
        provider.close()
    return space.root


@pytest.fixture
def judged(judged_once, space):
    """A finished run, in a workspace of the test's own."""
    shutil.copytree(judged_once, space.root, dirs_exist_ok=True)
    return space.configure(MODELS, JUDGES, limit=3)
