"""The service inside the caller's own process."""

import threading

from dmo_client import Client
from dmo_client.errors import FailedPrecondition
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host.host import Host
from dmo_service.store.database import IN_MEMORY
from dmo_service.store.store import Store


class LocalTransport:
    def __init__(self, store: Store) -> None:
        store.prepare()
        self._host: Host | None = Host(store)
        self._lock = threading.Lock()

    def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        with self._lock:
            if self._host is None:
                raise FailedPrecondition("the client is closed")
            return self._host.handle([rpc.TrackRequest.FromString(request)])[0]

    def close(self) -> None:
        with self._lock:
            if self._host:
                self._host.close()
            self._host = None


def in_memory_client() -> Client:
    return Client(LocalTransport(Store(IN_MEMORY)))
