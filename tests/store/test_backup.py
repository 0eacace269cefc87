"""Backup and restore, with the very commands of docs/operations.md."""

import os
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

from dmo_client import FailedPrecondition, Outcome
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.store import database
from tests.docs.support import blocks
from tests.postgres import INITDB
from tests.service.support import LINE, PLANT, follow, simulate
from tests.store.support import QUICK, Hosts, seen_by_a_user


@pytest.fixture
def commands(empty_url, tmp_path):
    """Functions that back the store up and restore it."""
    if database.is_sqlite(empty_url):
        if not shutil.which("sqlite3"):
            pytest.skip("sqlite3 is not installed")
        word, settings = "DMO_DATA", {"DMO_DATA": str(tmp_path)}
    else:
        path = os.pathsep.join([str(Path(INITDB).resolve().parent), os.environ["PATH"]])
        word, settings = "DMO_STORE", {"DMO_STORE": empty_url, "PATH": path}

    def runner(script):
        return lambda: subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=os.environ | settings, check=True
        )

    return [runner(script) for script in blocks("docs/operations.md", "sh") if word in script]


def test_a_backup_taken_under_load_restores_trackers_that_carry_on_exactly(empty_url, commands, local):
    back_up, restore = commands
    twin = local.open("plant", PLANT, **QUICK)
    follow(twin, range(4))
    with Hosts(empty_url) as hosts:
        tracker, busy = hosts.client.open("plant", PLANT, **QUICK), hosts.client.open("busy", LINE, **QUICK)
        follow(tracker, range(4))
        backing_up = threading.Thread(target=back_up)
        backing_up.start()
        while backing_up.is_alive():
            busy.change()
        follow(tracker, range(4, 6))
        hosts.client.open("later", LINE, **QUICK)

        restore()
        # On a cluster the actors outlive the gateways, with trackers that are ahead of the store.
        if database.is_sqlite(empty_url):
            hosts.replace()
        assert [info.name for info in hosts.client.list()] == ["busy", "plant"]
        assert seen_by_a_user(tracker) == seen_by_a_user(twin)
        with pytest.raises(FailedPrecondition, match="restored from an earlier copy"):
            follow(tracker, [6])
        np.testing.assert_array_equal(follow(hosts.client.get("plant"), [4, 5]), follow(twin, [4, 5]))
        busy = hosts.client.get("busy")
        assert busy.status().revision == busy.change().environment


def test_results_from_before_a_restore_are_not_taken_for_what_now_has_their_numbers(empty_url, commands):
    back_up, restore = commands
    with Hosts(empty_url) as hosts:
        evaluator = hosts.client.open("plant", PLANT, **QUICK)
        evaluator.change({"demand": 20})
        back_up()
        held = evaluator.change({"demand": 30})
        restore()
        hosts.replace()
        fresh = hosts.client.get("plant").change({"demand": 10})
        assert (fresh.id, fresh.environment) == (held.id, held.environment)
        with pytest.raises(FailedPrecondition, match="batch_checksum"):
            evaluator.tell(held, *simulate(held))
        with pytest.raises(FailedPrecondition, match="environment_checksum"):
            evaluator.report(held.x, *simulate(held))
        assert evaluator.status().evaluations == 0
        assert evaluator.tell(fresh, *simulate(fresh)).outcome is Outcome.ACCEPTED


def test_a_watcher_that_is_ahead_of_a_restored_store_carries_on_from_its_present(empty_url, commands):
    back_up, restore = commands
    with Hosts(empty_url) as hosts:
        tracker = hosts.client.open("plant", PLANT, **QUICK)
        follow(tracker, range(2))
        back_up()
        follow(tracker, range(2, 6))
        request = rpc.TrackRequest(watch_fronts=rpc.WatchFrontsRequest(name="trackers/plant"))

        def poll():
            page = hosts.send(request.SerializeToString(), None).watch_fronts
            request.watch_fronts.resume_token = page.resume_token
            return [(front.environment.number, front.finished) for front in page.fronts]

        assert poll() == [(5, False)]
        restore()
        hosts.replace()
        assert poll() == [(1, False)]
        follow(hosts.client.get("plant"), [2])
        assert poll() == [(1, True), (2, False)]
