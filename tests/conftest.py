import os

# Before NumPy loads: its thread pools only slow small matrices down.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import uuid

import pytest
from hypothesis import HealthCheck, settings

import dmo_service
from dmo_client import connect
from tests.postgres import INITDB, Postgres
from tests.servers import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real `dmo serve` for the tests that do not stop it."""
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    if not INITDB:
        pytest.skip("PostgreSQL is not installed")
    with Postgres() as running:
        yield running


@pytest.fixture
def remote(server):
    with connect(server.address) as client:
        yield client


@pytest.fixture
def local():
    with dmo_service.local() as client:
        yield client


@pytest.fixture(params=["local", "remote"])
def client(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def name():
    return f"test-{uuid.uuid4().hex}"
