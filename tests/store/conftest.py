import pytest

from writebench_dagster.store.database import Database
from writebench_dagster.store.lease import Lease
from writebench_dagster.store.ledger import Ledger


@pytest.fixture
def connect(tmp_path):
    """Opens one ledger again and again, each time as another process would."""
    opened = []

    def ledger():
        database = Database(tmp_path / "ledger.sqlite")
        opened.append(Ledger(database, Lease(database)))
        return opened[-1]

    yield ledger
    for each in opened:
        each.lease.end()
        each.database.close()
