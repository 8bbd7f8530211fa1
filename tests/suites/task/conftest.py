import pytest

from tests.suites.task.simulated import judge


@pytest.fixture
def provider(provider):
    provider.respond = judge
    return provider
