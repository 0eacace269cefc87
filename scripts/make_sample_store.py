"""Writes the sample of the current store format, which every later version must open.

python -m scripts.make_sample_store

Run it once for each new format, and never again for one that has been released.
"""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from dmo_client import Client
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from dmo_service.host.local import LocalTransport
from dmo_service.store import database, versions
from dmo_service.store.store import Store
from tests.service.support import PLANT, reading, simulate
from tests.store.support import SAMPLES, seen_by_a_user


def follow(tracker, changes):
    """Returns a batch of which some rows have been told."""
    for change in changes:
        bounds = {"heat": (20, 40) if change % 2 else None}
        batch = tracker.change(reading(change), bounds, 60.0 * change, f"reading-{change}")
        objectives, constraints = simulate(batch)
        objectives[6:] = float("nan")  # so that the front is never full
        batch = tracker.tell(batch, objectives, constraints)
        tracker.report(batch.x[-2:], *simulate(batch[-2:]))
        tracker.tell(batch[:3], *simulate(batch[:3]))
    return batch


def main():
    with tempfile.TemporaryDirectory() as folder:
        url = database.sqlite_url(Path(folder))
        # Each client is a run of the service. The first ends with snapshots; the second is never closed.
        with Client(LocalTransport(Store(url))) as client:
            client.open("not started", PLANT, seed=1)
            for number, predictor in enumerate(PREDICTORS.names):
                optimizer = OPTIMIZERS.names[number % len(OPTIMIZERS.names)]
                methods = {"optimizer": optimizer, "predictor": predictor, "detect_changes": number % 3 == 1}
                tracker = client.open(
                    f"{optimizer} with {predictor}", PLANT, **methods, population=16, seed=1
                )
                follow(tracker, range(3))
        client = Client(LocalTransport(Store(url)))
        client.open("no snapshot", PLANT, population=16, seed=1)
        expected = {}
        for info in client.list():
            tracker, waiting = client.get(info.name), None
            if info.name != "not started":
                batch = follow(client.get(info.name), [3])
                assert 0 < len(tracker.front()) < 16, "how a full front is thinned may change"
                waiting = {"id": batch.id, "checksum": batch.checksum, "x": batch.x.tolist()}
            expected[info.name] = {"seen": seen_by_a_user(tracker), "waiting": waiting}
        with closing(sqlite3.connect(database.describe(url))) as connection:
            connection.execute("VACUUM INTO ?", [f"{folder}/sample"])
        stem = f"format-{versions.FORMAT_VERSION}"
        SAMPLES.mkdir(exist_ok=True)
        for suffix, content in (
            ("sqlite3", Path(folder, "sample").read_bytes()),
            ("json", json.dumps(expected).encode()),
        ):
            (SAMPLES / f"{stem}.{suffix}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
