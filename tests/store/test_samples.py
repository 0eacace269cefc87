"""Stores that earlier code wrote (scripts/make_sample_store.py) still open, on both databases."""

import dataclasses
import gzip
import json

import numpy as np
import pytest
from sqlalchemy import MetaData, insert, select

from dmo_client import Outcome
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine.tracker import Tracker
from dmo_service.host import snapshot
from dmo_service.store import database, versions
from dmo_service.store.checksums import unseal
from tests.service.support import follow, reading, simulate
from tests.store.support import SAMPLES, Hosts, seen_by_a_user


def sample(version, suffix):
    return gzip.decompress((SAMPLES / f"format-{version}.{suffix}.gz").read_bytes())


def install(version, url, folder):
    """Makes the database at `url` a store of that format, with the sample's rows."""
    folder.mkdir()
    (folder / "dmo.sqlite3").write_bytes(sample(version, "sqlite3"))
    engines = [database.connect(each, 10) for each in (database.sqlite_url(folder), url)]
    with engines[0].begin() as source, engines[1].begin() as target:
        assert versions.stored_version(source) == version
        versions.migrate(target, version)
        tables = MetaData()
        tables.reflect(source)
        for table in tables.sorted_tables:
            if table.name != versions.VERSION_TABLE:
                target.execute(insert(table), [row._asdict() for row in source.execute(select(table))])
    for engine in engines:
        engine.dispose()


@pytest.mark.parametrize("version", range(1, versions.FORMAT_VERSION + 1))
@pytest.mark.parametrize("is_from_facts", [False, True])
def test_every_format_opens_and_tracking_carries_on(version, is_from_facts, empty_url, tmp_path, monkeypatch):
    install(version, empty_url, tmp_path / "sample")
    expected = json.loads(sample(version, "json"))
    with Hosts(empty_url) as hosts:
        trackers = {info.name: hosts.client.get(info.name) for info in hosts.client.list()}
        with monkeypatch.context() as other_engine:
            if is_from_facts:
                other_engine.setattr(snapshot, "ENGINE", "another")
                other_engine.delattr(Tracker, "tell")
            seen = {name: seen_by_a_user(tracker) for name, tracker in trackers.items()}
        assert seen == {name: each["seen"] for name, each in expected.items()}

        last_mutations = (
            "SELECT uid, revision, request, response FROM log JOIN trackers USING (uid, revision)"
        )
        for uid, revision, request, response in hosts.sql(last_mutations):
            repeat = hosts.send(unseal(bytes(request), uid, f"request {revision}"), None)
            assert repeat == rpc.TrackResponse.FromString(
                unseal(bytes(response), uid, f"response {revision}")
            )

        for name, tracker in trackers.items():
            if waiting := expected[name]["waiting"]:
                assert tracker.change(reading(3), event_id="reading-3").outcome is Outcome.DUPLICATE
                batch = dataclasses.replace(tracker.ask(), **{**waiting, "x": np.array(waiting["x"])})[3:]
                assert tracker.tell(batch, *simulate(batch)).outcome is Outcome.ACCEPTED
            follow(tracker, [4])
            assert len(tracker.front())
