"""The actors, and which of them serves which tracker."""

import asyncio
import zlib
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from dmo_client import wire
from dmo_client.errors import Unavailable
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster.actor import OptimizerActor
from dmo_service.config import CannotStart
from dmo_service.store.database import is_sqlite


class _Lane:
    """One actor's queue. Whatever gathers during a call goes with the next, and is committed together."""

    def __init__(self, actor: Any) -> None:
        self.actor = actor
        self._waiting: list[tuple[bytes, asyncio.Future[rpc.TrackResponse]]] = []
        self._sender: asyncio.Task[None] | None = None

    def submit(self, request: bytes) -> asyncio.Future[rpc.TrackResponse]:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((request, answer))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send())
        return answer

    async def _send(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                replies = await self.actor.handle.remote([request for request, _ in group])
                responses = [rpc.TrackResponse.FromString(reply) for reply in replies]
            except RayError as error:
                failure = Unavailable(f"the tracker's actor is restarting ({type(error).__name__})")
                responses = [wire.error_response(failure)] * len(group)
            for (_, answer), response in zip(group, responses, strict=True):
                if not answer.cancelled():
                    answer.set_result(response)


class Pool:
    def __init__(self, store_url: str, actors: int | None) -> None:
        """Starts `actors` actors, by default one for each core of the cluster."""
        nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        placement: Any = "SPREAD"
        if is_sqlite(store_url):
            if len(nodes) > 1:
                raise CannotStart(
                    f"the Ray cluster has {len(nodes)} nodes, but SQLite is a file on one machine: "
                    "other nodes cannot reach it, and its locking fails on a network file system"
                )
            placement = NodeAffinitySchedulingStrategy(nodes[0]["NodeID"], soft=False)
        count = actors or max(1, int(ray.cluster_resources().get("CPU", 1)))
        actor_class = ray.remote(OptimizerActor).options(
            num_cpus=0, max_restarts=-1, scheduling_strategy=placement
        )
        self._lanes = [_Lane(actor_class.remote(store_url)) for _ in range(count)]

    async def ready(self) -> None:
        await asyncio.gather(*(lane.actor.handle.remote([]) for lane in self._lanes))

    def submit(self, request: rpc.TrackRequest) -> asyncio.Future[rpc.TrackResponse]:
        """Queues the request at once, so those for one tracker are served in the order of submission."""
        lane = self._lanes[zlib.crc32(wire.addressee(request).encode()) % len(self._lanes)]
        return lane.submit(request.SerializeToString())

    async def close(self) -> None:
        await asyncio.gather(*(lane.actor.close.remote() for lane in self._lanes), return_exceptions=True)
