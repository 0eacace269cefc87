import pytest

from dmo_client import connect
from tests.gateway.support import Gateway


@pytest.fixture
def gateway():
    with Gateway() as running:
        yield running


@pytest.fixture
def client(gateway):
    with connect(gateway.address) as connected:
        yield connected
