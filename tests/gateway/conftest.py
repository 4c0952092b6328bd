import pytest

from tests.harness.gateway import FAST, Gateway, Sink


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:{tmp_path}/gateway.db"


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, name, sqlite):
    if request.param == "sqlite":
        return sqlite
    return request.getfixturevalue("postgres").database(f"gateway_{name}")


@pytest.fixture
def gateway(address):
    with Gateway(address, *FAST) as started:
        yield started


@pytest.fixture
def sink():
    with Sink() as started:
        yield started
