import pytest

from tests.support.batches import PRICE, BatchProvider
from tests.support.workspace import Space


class Tiered(Space):
    """A workspace whose priced entries are on the batch tier of `hosted`."""

    def __init__(self, root, hosted):
        super().__init__(root, hosted.url)
        self.hosted = hosted

    def set_up(self, models=("w-30", "w-70"), judges=("judge",), endpoint=None, **more):
        def priced(entries):
            return [{"price": PRICE, **({"id": e} if isinstance(e, str) else e)} for e in entries]

        return self.configure(
            priced(models), priced(judges), endpoint=self.hosted.endpoint(**endpoint or {}), **more
        )


@pytest.fixture
def tiered(tmp_path):
    made = []

    def make(shape="openai"):
        made.append(BatchProvider(shape))
        return Tiered(tmp_path / f"space{len(made)}", made[-1])

    yield make
    for each in made:
        each.close()
