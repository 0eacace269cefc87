"""A gateway's traffic with one actor."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from typing import Any

import structlog
from ray.exceptions import RayError

from dmo_client import wire
from dmo_client.errors import Unavailable
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster.actor import Pulse, Unloading
from dmo_service.cluster.link import Address, Link
from dmo_service.cluster.queues import Queued, Queues
from dmo_service.cluster.suspects import Suspects

# How many seconds an actor may take to start, to answer a pulse, and to end a turn.
_START_SECONDS, _PULSE_SECONDS, _TURN_SECONDS = 600, 15, 120
_NO_ANSWER = wire.error_response(Unavailable("the tracker's actor did not answer"))

log = structlog.get_logger()


class Lane:
    """Whatever gathers during one call goes with the next, and is committed together."""

    def __init__(
        self,
        name: str,
        actor: Any,
        queues: Queues,
        suspects: Suspects,
        unloading: Unloading,
        on_change: Callable[["Lane"], None],
    ) -> None:
        """`on_change` is called when the actor has started, and when it has failed."""
        self.name, self.actor = name, actor
        self.has_started = False
        self.failure: str | None = None
        self.loaded_trackers = 0
        self._queues, self._suspects = queues, suspects
        self._unloading, self._on_change = unloading, on_change
        self._has_work = asyncio.Event()
        # Counted by `tick` and not read from a clock, so that a gateway that was held up blames nobody.
        self._silent_seconds = self._turn_seconds = 0
        self._is_in_turn = False
        self._in_hand: list[Queued] = []
        self._address: asyncio.Future[Address] = asyncio.get_running_loop().create_future()
        self._tasks = [asyncio.create_task(self._send()), asyncio.create_task(self._take_pulse())]

    def wake(self) -> None:
        self._has_work.set()

    def tick(self) -> None:
        """Call it once a second."""
        self.wake()  # if only to send an empty group, as firewalls drop idle connections
        self._silent_seconds += 1
        self._turn_seconds += self._is_in_turn
        if self._silent_seconds > (_PULSE_SECONDS if self.has_started else _START_SECONDS):
            self._fail(f"no answer for {self._silent_seconds} s")
        elif self._turn_seconds > _TURN_SECONDS:
            self._fail(f"stuck in one request for {self._turn_seconds} s")

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _send(self) -> None:
        address = await self._address
        try:
            with closing(await Link.open(address)) as link:
                self.has_started = True
                self._on_change(self)
                while True:
                    await self._call(link, await self._next_group())
        except Exception as error:
            self._fail(f"the connection to {address.ip}, port {address.port}: {error!r}")

    async def _next_group(self) -> list[Queued]:
        if group := self._queues.take(self.name):
            return group
        self._has_work.clear()
        await self._has_work.wait()
        return self._queues.take(self.name)

    async def _call(self, link: Link, group: list[Queued]) -> None:
        self._is_in_turn, self._turn_seconds = True, 0
        responses = None
        try:
            if is_suspect := bool(group) and group[0].is_suspect:
                await link.call([])  # it must not be blamed for an actor that had already gone
            self._in_hand = group
            replies = await link.call([request.payload for request in group])
            responses = [rpc.TrackResponse.FromString(reply) for reply in replies]
            self._in_hand = []
            if is_suspect:
                self._suspects.clear(group[0].payload)
        finally:
            self._is_in_turn = False
            self._queues.settle(group, responses or [_NO_ANSWER] * len(group))

    async def _take_pulse(self) -> None:
        while True:
            try:
                pulse: Pulse = await self.actor.pulse.remote(self._unloading)
            except RayError as error:
                self._fail(_cause(error))
                return
            self._silent_seconds, self.loaded_trackers = 0, pulse.loaded_trackers
            for event in pulse.events:
                getattr(log, event.pop("level").replace("exception", "error"))(**event, actor=self.name)
            if not self._address.done():
                self._address.set_result(pulse.address)
            await asyncio.sleep(1)

    def _fail(self, cause: str) -> None:
        if not self.failure:
            self.failure = cause
            self._suspects.blame((request.tracker, request.payload) for request in self._in_hand)
            self.close()
            self._on_change(self)


def _cause(error: RayError) -> str:
    """Ray's messages end with the cause, after the actor's details or its traceback."""
    return str(error).strip().rpartition("\n")[2][:300]
