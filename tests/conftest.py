"""Fixtures for the tests that run the weir command. docs/development.md shows them in use."""

import os
import subprocess
from contextlib import ExitStack, closing
from functools import cache, partial

import pytest

from support.databases import SERVERS, Database
from support.kafka_client import Kafka
from support.process import BINARY, Weir
from support.redis_servers import RedisServers
from support.secure_broker import SecureBroker
from support.terminal import Terminals
from toolbox.cache import ROOT
from toolbox.kafka import Broker

BROKER_FIXTURES = {"kafka", "secure_broker", "private_broker"}
DATABASE_FIXTURES = {"databases", "private_database"}


def pytest_addoption(parser):
    parser.addoption("--flink", action="store_true", help="also run the tests that start Flink")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("flink"):
        left_out = [item for item in items if item.get_closest_marker("flink")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
    for item in items:
        if BROKER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.kafka)
        if "redis_servers" in item.fixturenames:
            item.add_marker(pytest.mark.redis)
        if DATABASE_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.database)


@pytest.fixture
def weir(tmp_path):
    """The command, run in tmp_path. A sanitizer's report from any run fails the test."""
    assert BINARY.exists(), f"{BINARY} is not built: run make, or set WEIR"
    with closing(Weir(tmp_path)) as command:
        yield command


@pytest.fixture
def terminals(weir):
    """Runs the command, or a shell, on pseudo-terminals whose screens the test can read."""
    with closing(Terminals(weir)) as opened:
        yield opened


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A client of the broker that all tests share: the one at $KAFKA, else one started now."""
    with ExitStack() as stack:
        address = os.environ.get("KAFKA")
        if not address:
            address = stack.enter_context(Broker(tmp_path_factory.mktemp("kafka"))).address
        yield Kafka(address)


@pytest.fixture(scope="session")
def secure_broker(tmp_path_factory):
    """A shared broker with TLS and SASL listeners."""
    with SecureBroker(tmp_path_factory.mktemp("secure-kafka")) as broker:
        yield broker


@pytest.fixture
def private_broker(tmp_path_factory):
    """Starts a broker that the test may stop, kill and start again. Each start takes seconds.

    broker, kafka = private_broker({"log.retention.ms": "1000"})
    """
    with ExitStack() as stack:

        def start(settings=None):
            broker = stack.enter_context(Broker(tmp_path_factory.mktemp("kafka"), settings))
            return broker, Kafka(broker.address)

        yield start


@pytest.fixture
def redis_servers(tmp_path):
    """Starts Redis servers, Sentinels and Clusters that are the test's own."""
    with ExitStack() as stack:
        yield RedisServers(tmp_path / "redis", stack)


@pytest.fixture
def redis(redis_servers):
    """A client of an empty server. Starting one takes a tenth of a second."""
    return redis_servers.single()


def start_database(stack, tmp_path_factory, kind, *arguments):
    server = SERVERS[kind](tmp_path_factory.mktemp(kind), *arguments)
    stack.callback(server.discard)
    server.start()
    return server


@pytest.fixture(scope="session")
def databases(tmp_path_factory):
    """Gives a client of the shared "postgres" or "mysql": at $POSTGRES or $MYSQL, or a new one."""
    with ExitStack() as stack:

        @cache
        def client(kind):
            url = os.environ.get(kind.upper())
            return Database(url or start_database(stack, tmp_path_factory, kind).address)

        yield client


@pytest.fixture(params=SERVERS)
def database(databases, request):
    """Runs the test on each of the two."""
    return databases(request.param)


@pytest.fixture
def postgres(databases):
    return databases("postgres")


@pytest.fixture
def mysql(databases):
    return databases("mysql")


@pytest.fixture(scope="module")
def private_database(tmp_path_factory):
    """Starts a database that the module's tests may stop, kill and start again.

    server = private_database("postgres", {"max_connections": 5})
    """
    with ExitStack() as stack:
        yield partial(start_database, stack, tmp_path_factory)


@pytest.fixture(scope="session")
def killer(tmp_path_factory):
    """The environment in which KILL_AT takes effect; see support/kill_at.c."""
    library = tmp_path_factory.mktemp("killer") / "kill_at.so"
    source = ROOT / "tests/support/kill_at.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": asan}
