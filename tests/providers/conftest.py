import pytest

PRICE = {"input": 10, "output": 50}


@pytest.fixture
def drafting(space):
    """Configures one writer on the suite that needs no judge."""

    def configure(writer="w", limit=1, **more):
        entry = {"id": writer, "price": PRICE} if isinstance(writer, str) else writer
        return space.configure([entry], [], {"creativity": {"limit": limit, "iterations": 1}}, **more)

    space.drafts = lambda: space.table("drafts", "creativity").query("current")
    return configure
