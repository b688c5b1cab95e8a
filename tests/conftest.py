import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.cluster import Cluster
from tests.support.data import DATA
from tests.support.servers import S3, Kafka, Redis

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("INTAKE_")]:
    del os.environ[name]
os.environ["OMP_NUM_THREADS"] = "1"  # Tests run side by side, where torch's threads only spin.


@pytest.fixture(scope="session")
def data():
    """The public scans. In CI they must be there."""
    if not (DATA / "tobacco800").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no scans at {DATA} (INTAKE_DATA)")
    return DATA


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def deploy(kafka, redis, tmp_path):
    """Makes a deployment with topics of its own. Nothing serves it yet."""
    with ExitStack() as clusters:
        yield lambda **settings: clusters.enter_context(Cluster(kafka, redis, tmp_path, **settings))


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server
