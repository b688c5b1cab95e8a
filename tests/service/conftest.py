import socket

import pytest

from tests.support.cluster import Cluster


@pytest.fixture(scope="session")
def service(kafka, redis, tmp_path_factory):
    """One running service, with the default topic names, for the tests that do it no harm."""
    with Cluster(
        kafka, redis, tmp_path_factory.mktemp("service"), topic_prefix="intake", idle_seconds=4
    ) as cluster:
        cluster.serve()
        yield cluster


@pytest.fixture
def closed_port():
    """Held by this test, with nothing listening on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
