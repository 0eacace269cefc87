"""The memory that a real server needs for many `auto` trackers, served in rotation.

python -m benchmarks.cluster.crowd [TRACKERS] [FLAGS OF dmo serve]

A young tracker is small, so one is run until its state has stopped growing, and the store is filled with
copies of it.
"""

import itertools
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

from benchmarks.cluster.soak import BENCHMARK, Meter, changes
from dmo_client import Client, connect, wire
from dmo_client.v1 import resources_pb2 as pb
from dmo_service.host.local import LocalTransport
from dmo_service.store.database import sqlite_url
from dmo_service.store.records import Description, Writes
from dmo_service.store.store import Store
from tests.gateway.support import scrape
from tests.servers import Server
from tests.store.support import sql

AGE, ROUNDS = 600, 3


def fill(url: str, names: list[str]) -> int:
    """Returns the bytes of a snapshot."""
    with Client(LocalTransport(Store(url))) as client:
        sum(itertools.islice(changes(client.open("elder", BENCHMARK.problem, seed=1)), AGE))
    with closing(Store(url)) as store:
        elder = store.acquire("elder")
        definition, status = pb.Tracker.FromString(elder.description.definition), elder.description.status
        for name in names:
            definition.name, definition.uid = wire.resource_name(name), (uid := uuid.uuid4().hex)
            store.create(Description(name, uid, definition.SerializeToString(), status))
            sql(
                url,
                "UPDATE trackers SET revision = :revision WHERE uid = :uid",
                revision=elder.revision,
                uid=uid,
            )
            store.commit([Writes(uid, 0, elder.revision, status, snapshot=elder.snapshot)])
    return len(elder.snapshot.snapshot)


def main(count: int, flags: list[str]) -> None:
    names = [f"plant-{number}" for number in range(count)]
    with tempfile.TemporaryDirectory() as data:
        print(f"Each snapshot has {fill(sqlite_url(Path(data)), names) / 1e6:.2f} MB.\n")
        print("| Round | Loaded trackers | Most memory, MB | Of it, the actors' | CPU per request, ms |")
        print("|---|---|---|---|---|")
        with Server(data, "--idle-seconds", "86400", *flags) as server, connect(server.address) as client:
            meter, trackers = Meter(server, Path(data)), [client.get(name) for name in names]
            print("| Before | 0 | {:.0f} | {:.0f} | |".format(*meter.megabytes()))
            for change in range(AGE, AGE + ROUNDS):
                cpu, most = meter.cpu_seconds(), (0.0, 0.0)
                for tracker in trackers:
                    tracker.change()
                    tracker.run(lambda x, change=change: BENCHMARK.evaluate(x, change)[0], evaluations=200)
                    most = max(most, meter.megabytes())
                milliseconds = 1e3 * (meter.cpu_seconds() - cpu) / (3 * count)
                loaded = scrape(server.url)["dmo_loaded_trackers",]
                cells = [change - AGE + 1, round(loaded), *map(round, most), round(milliseconds, 1)]
                print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000, sys.argv[2:])
