"""The long-lived optimizer actor: one process that hosts many trackers."""

from dmo_client.v1 import service_pb2 as rpc
from dmo_service.store.store import Store


class OptimizerActor:
    """Holds nothing that is not also in the store, so Ray may restart it at any moment."""

    def __init__(self, store_url: str) -> None:
        # Imported here, so that the gateway can name this class without loading the engine.
        from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
        from dmo_service.host.host import Host

        OPTIMIZERS.load_all()
        PREDICTORS.load_all()
        self._host = Host(Store(store_url))

    def handle(self, requests: list[bytes]) -> list[bytes]:
        responses = self._host.handle([rpc.TrackRequest.FromString(request) for request in requests])
        return [response.SerializeToString() for response in responses]

    def close(self) -> None:
        self._host.close()
