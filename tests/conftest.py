import pytest

from tests.support import llama
from tests.support.browser import launch_chromium
from tests.support.needs import EVERYTHING, lacking, program
from tests.support.provider import Provider
from tests.support.workspace import REPOSITORY, Space

LONGEST = ("test_demo", "test_dagster_ui")


def pytest_collection_modifyitems(items):
    # The longest go first, so that the others fill in around them.
    items.sort(key=lambda item: (item.path.stem not in LONGEST, item.get_closest_marker("slow") is None))
    for item in items:
        if item.get_closest_marker("slow") and not EVERYTHING:
            item.add_marker(
                pytest.mark.skip(reason="slow; set WRITEBENCH_TEST_EVERYTHING=1, as .ci/run does")
            )


@pytest.fixture
def provider():
    served = Provider()
    yield served
    served.close()


@pytest.fixture
def space(tmp_path, provider):
    """An empty workspace whose provider "sim" is the `provider` fixture."""
    return Space(tmp_path / "space", provider.url)


@pytest.fixture(scope="session")
def reference():
    folder = REPOSITORY.parent / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("needs the reference data in ../shared/reference")
    return folder


@pytest.fixture(scope="session")
def smollm_weights():
    from writebench_dagster.providers.local import fetch_weights
    from writebench_dagster.providers.types import Failure

    try:
        return fetch_weights(llama.MODEL, REPOSITORY)
    except Failure:
        lacking("the local extra and the model hub")


@pytest.fixture(scope="module")
def llama_server(request):
    """The base URL of a real llama-server."""
    server = program("llama-server")
    with llama.serving(server, request.getfixturevalue("smollm_weights")) as url:
        yield url


@pytest.fixture(scope="module")
def ollama_server(request, tmp_path_factory):
    """The base URL of a real Ollama, which has the model smollm2."""
    server, weights = program("ollama"), request.getfixturevalue("smollm_weights")
    with llama.serving_ollama(server, weights, tmp_path_factory.mktemp("ollama")) as url:
        yield url


@pytest.fixture
def browser():
    with launch_chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def shared_browser():
    """For a module's own `browser`. It runs an event loop, so no test there may start another."""
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(90_000)
        yield context.new_page()
