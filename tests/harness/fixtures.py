"""Fixtures for all of the Python-driven tests."""

import secrets

import pytest

from rolchat_webhooks import Receiver

from .deliveries import SECRET
from .servers import Postgres, Redis

pytest.register_assert_rewrite("tests.harness.blackbox")

DURABLE = ["sqlite", "redis", "postgres"]


@pytest.fixture(scope="session")
def redis():
    with Redis(*Redis.DURABLE) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


def _address(request, tmp_path):
    if request.param in ("redis", "postgres"):
        return request.getfixturevalue(request.param).url
    return {"memory": "memory:", "sqlite": f"sqlite:{tmp_path}/store.db"}[request.param]


@pytest.fixture(params=["memory", *DURABLE])
def store(request, tmp_path):
    return _address(request, tmp_path)


@pytest.fixture(params=DURABLE)
def durable_store(request, tmp_path):
    return _address(request, tmp_path)


@pytest.fixture
def name():
    return secrets.token_hex(8)


@pytest.fixture
def make(name):
    """Makes receivers that share a name. With a handler, it takes every type."""

    def make(store="memory:", handler=None, **options):
        receiver = Receiver(SECRET, **{"name": name, "store": store} | options)
        if handler:
            receiver.on("*")(handler)
        return receiver

    return make
