"""The one path that every request takes, whichever RPC brought it."""

import asyncio
import time

import structlog

from dmo_client import limits, wire
from dmo_client.errors import Code, DmoError, Unavailable
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster.queues import Answer, Submit, refusal
from dmo_service.gateway.metrics import SERVER_FAULTS, Metrics

# Watchers poll on the same ticks, so that those who are level share one call to the actor.
_WATCH_TICK_SECONDS = 0.1
_CANCELLED = rpc.TrackResponse(error=rpc.Error(code=Code.CANCELLED))

log = structlog.get_logger()


class Dispatcher:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self.is_started = asyncio.Event()
        self.is_stopping = asyncio.Event()
        self._polls: dict[bytes, Answer] = {}

    def start(self, submit: Submit) -> None:
        self._submit = submit
        self.is_started.set()

    def stop(self) -> None:
        """Refuses new requests from now on. Those in hand are still answered."""
        self.is_stopping.set()
        self.is_started.set()

    def submit(self, request: rpc.TrackRequest) -> Answer:
        """Wait for `is_started` first. Requests for one tracker are served in the order of submission."""
        if self.is_stopping.is_set():
            return self.refuse(request, Unavailable("the server is stopping"))
        answer = self._observed(request, self._submit(request))
        if request.HasField("watch_fronts"):
            return asyncio.ensure_future(self._long_poll(request, answer))
        return answer

    def refuse(self, request: rpc.TrackRequest, error: DmoError) -> Answer:
        return self._observed(request, refusal(error))

    async def call(self, request: rpc.TrackRequest) -> rpc.TrackResponse:
        await self.is_started.wait()
        return await self.submit(request)

    def _observed(self, request: rpc.TrackRequest, answer: Answer) -> Answer:
        metrics, started = self._metrics, time.perf_counter()
        operation = request.WhichOneof("operation") or "none"
        tracker = wire.addressee(request)[: 2 * limits.NAME_LENGTH]

        def record(_: Answer) -> None:
            seconds = time.perf_counter() - started
            response = _CANCELLED if answer.cancelled() else answer.result()
            code = Code(response.error.code).name if response.HasField("error") else "OK"
            metrics.in_hand.dec()
            metrics.requests.labels(operation, code).inc()
            metrics.seconds.labels(operation).observe(seconds)
            if outcome := _outcome(response):
                metrics.outcomes.labels(operation, outcome).inc()
            (log.error if code in SERVER_FAULTS else log.debug)(
                "request",
                operation=operation,
                tracker=tracker,
                code=code,
                error=response.error.message,
                seconds=round(seconds, 6),
            )

        metrics.in_hand.inc()
        answer.add_done_callback(record)
        return answer

    async def _long_poll(self, request: rpc.TrackRequest, first: Answer) -> rpc.TrackResponse:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + limits.LONG_POLL_SECONDS
        response = await first
        # A new reader is answered at once, so that it learns its place.
        while request.watch_fronts.resume_token and _is_quiet(response) and loop.time() < deadline:
            # Just past the tick, as uvloop's clock counts whole milliseconds.
            await asyncio.sleep(_WATCH_TICK_SECONDS - loop.time() % _WATCH_TICK_SECONDS + 0.001)
            if self.is_stopping.is_set():
                break
            response = await self._shared_poll(request)
        return response

    async def _shared_poll(self, request: rpc.TrackRequest) -> rpc.TrackResponse:
        key = request.SerializeToString()
        if key not in self._polls:
            self._polls[key] = self._submit(request)
            self._polls[key].add_done_callback(lambda _: self._polls.pop(key))
        return await asyncio.shield(self._polls[key])


def _outcome(response: rpc.TrackResponse) -> str | None:
    number = response.tell.batch.outcome or response.change.batch.outcome or response.report.outcome
    return wire.OUTCOME_FROM_WIRE.get(number)


def _is_quiet(response: rpc.TrackResponse) -> bool:
    return response.HasField("watch_fronts") and not response.watch_fronts.fronts
