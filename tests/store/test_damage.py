"""Damage to what one tracker has stored is reported for that tracker, and no other notices."""

import numpy as np
import pytest

from dmo_client import DataLoss
from dmo_client.errors import Code
from dmo_service.store.database import sqlite_url
from tests.service.support import PLANT, follow
from tests.store.support import QUICK, Hosts, ask

ITS = "uid = (SELECT uid FROM trackers WHERE name = 'damaged')"
DAMAGE = {
    "garbled status": f"UPDATE trackers SET status = :garbage WHERE {ITS}",
    "wrong revision": f"UPDATE trackers SET revision = revision - 1 WHERE {ITS}",
    "garbled definition": f"UPDATE definitions SET definition = :garbage WHERE {ITS}",
    "no definition": f"DELETE FROM definitions WHERE {ITS}",
    "cut snapshot": f"UPDATE snapshots SET snapshot = substr(snapshot, 1, 500) WHERE {ITS}",
    "another's snapshot": (
        f"UPDATE snapshots SET snapshot = (SELECT snapshot FROM snapshots WHERE NOT {ITS}) WHERE {ITS}"
    ),
    "garbled request": f"UPDATE log SET request = :garbage WHERE {ITS} AND revision = 14",
    "swapped response": f"UPDATE log SET response = request WHERE {ITS} AND revision = 14",
    "gap in the log": f"DELETE FROM log WHERE {ITS} AND revision = 14",
    "no end of the log": f"DELETE FROM log WHERE {ITS} AND revision = 16",
}


@pytest.fixture
def trackers(hosts):
    """Each has a snapshot of revision 12, and a log up to 16."""
    trackers = [hosts.client.open(name, PLANT, **QUICK) for name in ("damaged", "sound")]
    for tracker in trackers:
        follow(tracker, range(3))
        hosts.host.loaded.unload_all()
        follow(tracker, [3])
        hosts.replace()
    return trackers


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_tracker_is_named_and_can_be_replaced(hosts, trackers, local, damage):
    hosts.sql(DAMAGE[damage], garbage=b"\x00garbage")
    refused, served = hosts.host.handle([ask("damaged"), ask("sound")])
    assert (refused.error.code, refused.error.retryable) == (Code.DATA_LOSS, False)
    assert refused.error.message.startswith("trackers/damaged: the tracker's stored")

    twin = local.open("sound", PLANT, **QUICK)
    follow(twin, range(4))
    assert list(served.ask.batch.x.values) == twin.ask().x.ravel().tolist()
    np.testing.assert_array_equal(follow(trackers[1], [4]), follow(twin, [4]))

    hosts.client.delete("damaged")
    assert len(follow(hosts.client.open("damaged", PLANT, **QUICK), [0]))


def test_the_list_goes_on_past_a_damaged_tracker(hosts, trackers):
    hosts.sql(DAMAGE["no definition"])
    with pytest.warns(UserWarning, match="trackers/damaged is damaged"):
        assert [tracker.name for tracker in hosts.client.list()] == ["sound"]


def test_a_damaged_front_spoils_only_that_part_of_the_history(hosts, trackers):
    hosts.sql(f"UPDATE history SET front = :garbage WHERE {ITS} AND environment = 1", garbage=b"garbage")
    with pytest.raises(DataLoss, match="front 1 fails its checksum"):
        trackers[0].history()
    follow(trackers[0], [4])
    assert [front.environment for front in trackers[0].history(start=2)] == [2, 3]


def test_a_row_that_the_database_refuses_fails_only_its_own_tracker_in_a_shared_commit(hosts, trackers):
    hosts.host.handle([ask("damaged"), ask("sound")])
    hosts.sql(f"INSERT INTO log SELECT uid, 18, '', request, response FROM log WHERE {ITS} AND revision = 17")
    refused, served = hosts.host.handle([ask("damaged"), ask("sound")])
    assert (refused.error.code, refused.error.retryable) == (Code.DATA_LOSS, False)
    assert served.ask.header.revision == trackers[1].status().revision == 18


def test_a_zeroed_page_of_the_file_is_damage_and_not_an_outage(tmp_path):
    with Hosts(sqlite_url(tmp_path)) as hosts:
        for name, population in (("damaged", 200), ("sound", 12)):
            follow(hosts.client.open(name, PLANT, **QUICK | {"population": population}), [0])
        hosts.host.loaded.unload_all()
        ((snapshot,),) = hosts.sql(f"SELECT snapshot FROM snapshots WHERE {ITS}")
    file = tmp_path / "dmo.sqlite3"
    content = bytearray(file.read_bytes())
    pieces = (snapshot[start : start + 64] for start in range(5000, len(snapshot), 500))
    page = next(content.find(piece) for piece in pieces if content.count(piece) == 1) // 4096 * 4096
    content[page : page + 4096] = bytes(4096)
    file.write_bytes(content)
    with Hosts(sqlite_url(tmp_path)) as hosts:
        refused, served = hosts.host.handle([ask("damaged"), ask("sound")])
    assert (refused.error.code, refused.error.retryable) == (Code.DATA_LOSS, False)
    assert "malformed" in refused.error.message and served.ask.header.revision == 5
