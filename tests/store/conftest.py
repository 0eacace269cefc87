import pytest

from dmo_service.store.database import sqlite_url
from tests.store.support import Hosts


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_url(request, tmp_path):
    """Every test that uses it runs on both databases."""
    if request.param == "sqlite":
        return sqlite_url(tmp_path)
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def hosts(empty_url):
    with Hosts(empty_url) as hosts:
        yield hosts


@pytest.fixture
def file_hosts(tmp_path):
    """For what lies above the store, and cannot depend on the database."""
    with Hosts(sqlite_url(tmp_path)) as hosts:
        yield hosts
