"""A gateway's way to the actors. It follows them as they start, fail and move."""

import asyncio
import time
from collections import Counter
from contextlib import suppress

import ray
import structlog

from dmo_client import wire
from dmo_client.errors import DmoError
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster import runtime
from dmo_service.cluster.actor import Unloading
from dmo_service.cluster.lane import Lane
from dmo_service.cluster.queues import Answer, Queues, refusal
from dmo_service.cluster.roster import NodeLost, Roster
from dmo_service.cluster.suspects import Suspects
from dmo_service.cluster.vitals import Vitals
from dmo_service.config import CannotStart, ServerConfig
from dmo_service.store.store import Store

# Seconds without a word from the Ray head until it counts as down, and until the gateway gives up.
_HEAD_DOWN_SECONDS, _HEAD_LOST_SECONDS = 5, 30
_LONGEST_WAIT_SECONDS = 30.0
_LONGEST_RESTART_PAUSE = 16.0
# After the first actor has started, `ready` waits this long for the others.
_STRAGGLER_SECONDS = 10.0
_STORE_PROBE_SECONDS = 4.0
_CLOSING_SECONDS = 15.0

log = structlog.get_logger()


class Pool:
    """For use on one event loop, while `runtime.running`."""

    def __init__(self, store_url: str, config: ServerConfig) -> None:
        self._roster = Roster(store_url, config.actors)
        self._unloading = Unloading(config.actor_memory * 2**20, config.idle_seconds)
        self._lanes: dict[str, Lane] = {}
        self._queues = Queues(lambda actor: self._lanes[actor].wake())
        self._suspects = Suspects()
        self._failed: list[Lane] = []
        self._failed_starts: Counter[str] = Counter()
        self._restart_times: dict[str, float] = {}
        self._start_failure = ""
        self._actors_lost = self._head_silent_seconds = 0
        self._store_is_up = True
        self._is_closing = False
        self._should_refresh, self._has_changed = asyncio.Event(), asyncio.Event()
        self._follower = asyncio.create_task(self._follow_cluster())
        self._chores = [asyncio.create_task(self._tick()), asyncio.create_task(self._probe_store(store_url))]

    async def ready(self) -> None:
        """Waits for the actors that are starting, or for a first node with cores."""
        while not self._serving():
            if self._start_failure and not self._lanes:
                raise CannotStart(f"no actor could start: {self._start_failure}")
            await self._change()
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                while len(self._serving()) < len(self._lanes):
                    await self._change()

    def submit(self, request: rpc.TrackRequest) -> Answer:
        """Queues the request at once, so those for one tracker are served in the order of submission."""
        tracker, payload = wire.addressee(request), request.SerializeToString()
        if request.HasField("delete_tracker"):
            self._suspects.forget(tracker)
        # A paused tracker may still be described, which runs none of its methods.
        if (error := self._suspects.objection(tracker, payload)) and not request.HasField("get_tracker"):
            return refusal(error)
        return self._queues.add(tracker, payload, self._suspects.includes(tracker, payload))

    def vitals(self) -> Vitals:
        serving = self._serving()
        return Vitals(
            ray_is_up=self._head_silent_seconds < _HEAD_DOWN_SECONDS,
            store_is_up=self._store_is_up,
            actors=len(serving),
            actors_lost=self._actors_lost,
            loaded_trackers=sum(lane.loaded_trackers for lane in serving),
            queued_requests=self._queues.usage.requests,
            queued_bytes=self._queues.usage.size,
            deepest_queue=self._queues.deepest,
        )

    async def close(self) -> None:
        """Has the trackers snapshotted. The actors go on for as long as another gateway uses them."""
        self._is_closing = True
        self._should_refresh.set()
        saving = [asyncio.ensure_future(lane.actor.snapshot_all.remote()) for lane in self._serving()]
        # The follower is not cancelled, as Ray must not shut down under a call in its thread.
        ending = asyncio.gather(self._follower, *saving, return_exceptions=True)
        await asyncio.wait([ending], timeout=_CLOSING_SECONDS)
        for chore in self._chores:
            chore.cancel()
        for lane in self._lanes.values():
            lane.close()

    def _serving(self) -> list[Lane]:
        return [lane for lane in self._lanes.values() if lane.has_started]

    async def _change(self) -> None:
        self._has_changed.clear()
        await self._has_changed.wait()

    def _lane_changed(self, lane: Lane) -> None:
        """A failed actor's trackers go to the others at once, and come back when its successor is ready."""
        if lane.failure:
            self._retire(lane, lane.failure)
        else:
            log.info("actor serving", actor=lane.name)
            self._failed_starts.pop(lane.name, None)
        self._queues.place_on(serving.name for serving in self._serving())
        self._has_changed.set()

    def _retire(self, lane: Lane, cause: str) -> None:
        del self._lanes[lane.name]
        self._failed.append(lane)
        self._should_refresh.set()
        if lane.has_started:
            log.warning("actor lost", actor=lane.name, cause=cause)
            self._actors_lost += 1
            return
        log.error("actor did not start", actor=lane.name, cause=cause)
        self._start_failure = cause
        self._failed_starts[lane.name] += 1
        pause = min(self._failed_starts[lane.name] ** 2, _LONGEST_RESTART_PAUSE)
        self._restart_times[lane.name] = time.monotonic() + pause

    async def _follow_cluster(self) -> None:
        was_empty = False
        while not self._is_closing:
            self._should_refresh.clear()
            try:
                await self._refresh()
                self._head_silent_seconds = 0
            except NodeLost:
                runtime.abandon("this gateway's Ray node has been declared dead")
            except Exception as error:
                log.warning("cannot follow the Ray cluster", cause=str(error)[:300])
            is_empty = not self._lanes and not self._restart_times
            if is_empty and not was_empty:
                log.warning("there is no actor: waiting for a Ray node with cores")
            was_empty = is_empty
            await self._should_refresh.wait()

    async def _refresh(self) -> None:
        while self._failed:
            # It may only be frozen, or cut off from this gateway. Once it is dead, all gateways agree.
            await asyncio.to_thread(ray.kill, self._failed.pop().actor)
        now = time.monotonic()
        self._restart_times = {name: due for name, due in self._restart_times.items() if due > now}
        handles = await asyncio.to_thread(self._roster.refresh, {*self._lanes, *self._restart_times})
        for name, actor in handles.items():
            self._lanes[name] = Lane(
                name, actor, self._queues, self._suspects, self._unloading, self._lane_changed
            )

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(1)
            self._should_refresh.set()
            self._queues.expire(_LONGEST_WAIT_SECONDS)
            self._suspects.forget_old()
            for lane in list(self._lanes.values()):
                lane.tick()
            self._head_silent_seconds += 1
            if self._head_silent_seconds > _HEAD_LOST_SECONDS:
                runtime.abandon(f"the Ray head has not answered for {_HEAD_LOST_SECONDS} s")

    async def _probe_store(self, url: str) -> None:
        store = Store(url, _STORE_PROBE_SECONDS)
        while True:
            try:
                await asyncio.to_thread(store.check)
            except DmoError as error:
                if self._store_is_up:
                    log.error("the store is down", cause=str(error))
                self._store_is_up = False
            else:
                if not self._store_is_up:
                    log.info("the store is back")
                self._store_is_up = True
            await asyncio.sleep(1)
