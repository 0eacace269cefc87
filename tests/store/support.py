"""Hosts in this process that share a database, as the actors of a cluster do."""

from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from sqlalchemy import text

from dmo_client import Client
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host.host import Host
from dmo_service.store import database
from dmo_service.store.store import Store

SAMPLES = Path(__file__).with_name("samples")
QUICK = {"optimizer": "moead", "predictor": "kalman", "population": 12, "seed": 1}


class Hosts(ExitStack):
    """A transport to the latest host. Earlier ones stay alive, and never get to write a snapshot."""

    def __init__(self, url):
        super().__init__()
        self.url = url
        self.replace()
        self.store.prepare()
        self.client = Client(self, timeout=0.2)

    def replace(self, patience=10.0, **options):
        """Returns the new host."""
        self.store = self.enter_context(closing(Store(self.url, patience)))
        self.host = Host(self.store, **options)
        return self.host

    def send(self, request, timeout):
        return self.host.handle([rpc.TrackRequest.FromString(request)])[0]

    def sql(self, statement, **values):
        return sql(self.url, statement, **values)


def sql(url, statement, **values):
    engine = database.connect(url, 10)
    try:
        with engine.begin() as connection:
            result = connection.execute(text(statement), values)
            return result.all() if result.returns_rows else None
    finally:
        engine.dispose()


def ask(name, request_id=""):
    guard = rpc.Guard(request_id=request_id, seen_revision=0)
    return rpc.TrackRequest(ask=rpc.AskRequest(name=f"trackers/{name}", guard=guard))


def assert_same_front(front, other):
    assert (front.environment, front.evaluations) == (other.environment, other.evaluations)
    assert (front.context, front.bounds, front.time) == (other.context, other.bounds, other.time)
    assert (front.event_id, front.reason) == (other.event_id, other.reason)
    for part in ("x", "objectives", "constraints"):
        np.testing.assert_array_equal(getattr(front, part), getattr(other, part))


def seen_by_a_user(tracker):
    """As plain values, and without anything that depends on the methods' own state."""
    status = tracker.status()
    return {
        "counts": [
            status.revision,
            status.evaluations,
            status.failed,
            status.feasible,
            status.total_evaluations,
        ],
        "fronts": [
            {
                "environment": [front.environment, front.context, front.time, front.event_id],
                "bounds": {name: list(pair) for name, pair in front.narrowed.items()},
                "points": sorted(np.hstack([front.x, front.objectives, front.constraints]).tolist()),
            }
            for front in (*tracker.history(), tracker.front())
        ],
    }
