"""A store that cannot be used gives a retryable status, and afterwards nothing is missing or doubled."""

import errno
import itertools
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

import dmo_service
from dmo_client import Client, Unavailable
from dmo_client.errors import Code
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.store.database import describe, sqlite_url
from dmo_service.store.store import Store
from tests.cluster.crew import steps
from tests.namespaces import run_apart
from tests.postgres import INITDB, Postgres, send
from tests.service.support import PLANT
from tests.store.support import QUICK, Hosts


class Outage(Hosts):
    """Ends the outage once a request has failed in it, so that the client's own retry gets through."""

    def __init__(self, url):
        super().__init__(url)
        self.client = Client(self, timeout=60)
        self.causes, self.outage = [], ExitStack()

    def send(self, request, timeout):
        response = super().send(request, timeout)
        if response.HasField("error"):
            assert (response.error.code, response.error.retryable) == (Code.UNAVAILABLE, True)
            self.causes.append(response.error.message)
            self.outage.close()
        return response


def survive(url, outage, patience=10.0):
    """Returns the first complaint."""
    with Outage(url) as hosts, dmo_service.local() as local:
        hosts.replace(patience)
        tracker = hosts.client.open("plant", PLANT, **QUICK)
        course = zip(steps(tracker), steps(local.open("plant", PLANT, **QUICK)), strict=True)
        answers = list(itertools.islice(course, 10))
        with hosts.outage:
            hosts.outage.enter_context(outage)
            while not hosts.causes:
                answers.append(next(course))
                assert len(answers) < 1000, "the outage did not show"
        hosts.replace()
        answers += itertools.islice(course, 10)
        assert all(disturbed == undisturbed for disturbed, undisturbed in answers)
        assert tracker.status().revision == len(answers)
        return hosts.causes[0]


def test_a_database_that_has_crashed(postgres):
    @contextmanager
    def crashed():
        postgres.crash()
        yield
        postgres.start()

    assert "the store cannot be used" in survive(postgres.new_database(), crashed())


def test_a_database_that_is_silent(postgres):
    @contextmanager
    def frozen():
        send(signal.SIGSTOP, postgres.processes())
        yield
        send(signal.SIGCONT, postgres.processes())

    assert "the store cannot be used" in survive(postgres.new_database(), frozen(), patience=2)


def test_a_file_that_another_program_has_locked(tmp_path):
    url = sqlite_url(tmp_path)

    @contextmanager
    def locked():
        with closing(sqlite3.connect(describe(url))) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    assert "locked" in survive(url, locked(), patience=0.1)


def test_a_commit_whose_confirmation_is_lost(empty_url, monkeypatch):
    commit = Store.commit

    def commit_unconfirmed(store, writes):
        lost = commit(store, writes)
        if store._url == empty_url:
            raise Unavailable("the connection broke")
        return lost

    @contextmanager
    def unconfirmed():
        with monkeypatch.context() as patch:
            patch.setattr(Store, "commit", commit_unconfirmed)
            yield

    assert survive(empty_url, unconfirmed()) == "the connection broke"


def test_nothing_that_was_not_stored_is_read(hosts):
    tracker = hosts.client.open("plant", PLANT, **QUICK)
    tracker.change({"demand": 1})
    change = rpc.ChangeRequest(name="trackers/plant", context={"demand": 2})
    read = rpc.GetFrontRequest(name="trackers/plant")
    hosts.sql("ALTER TABLE history RENAME TO hidden")
    responses = hosts.host.handle([rpc.TrackRequest(change=change), rpc.TrackRequest(get_front=read)])
    assert [response.error.code for response in responses] == [Code.UNAVAILABLE] * 2
    hosts.sql("ALTER TABLE hidden RENAME TO history")
    assert tracker.front().context == {"demand": 1}


@pytest.mark.skipif(not INITDB, reason="PostgreSQL is not installed")
def test_a_full_disk_under_either_database():
    # Not in pytest's folder, which PostgreSQL's account may not enter.
    with tempfile.TemporaryDirectory() as folder:
        run_apart("mount", fill_a_small_disk, folder)


def fill_a_small_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "none", folder], check=True)

    @contextmanager
    def full():
        with tempfile.TemporaryFile(dir=folder, buffering=0) as ballast:
            with pytest.raises(OSError) as failure:
                while True:
                    ballast.write(bytes(2**20))
            assert failure.value.errno == errno.ENOSPC
            yield

    assert "disk is full" in survive(sqlite_url(Path(folder)), full())
    with Postgres(folder) as postgres:
        assert "No space left" in survive(postgres.new_database(), full())
