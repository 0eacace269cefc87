"""One Track stream's responses: in the order of its requests, and bounded however slowly they are read."""

import asyncio
import functools
import time
from collections.abc import Awaitable, Callable

from dmo_client import limits, wire
from dmo_client.errors import Unavailable
from dmo_service.cluster.queues import Answer

# How many requests may be in hand. Beyond that, gRPC's flow control holds the sender back.
_WINDOW = 64
# A response's size is only known once its request has been served, so the sender cannot be held back for it.
UNSENT_BYTES = 2 * limits.MESSAGE_BYTES
_READING_SECONDS = 1.0
_DROPPED = wire.error_response(
    Unavailable("the answer was dropped, as too many were unread on this stream: send the request again")
).SerializeToString()


class Outbox:
    def __init__(self) -> None:
        self._places: asyncio.Queue[asyncio.Future[bytes] | None] = asyncio.Queue()
        self._window = asyncio.Semaphore(_WINDOW)
        self._unsent_bytes = 0
        self._read_by = 0.0

    async def wait_for_room(self) -> None:
        """Before each `add`."""
        await self._window.acquire()

    def add(self, answer: Answer) -> None:
        place: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(functools.partial(self._fill, place))
        # When the stream ends, this stops a watcher's long poll.
        place.add_done_callback(lambda _: answer.cancel())
        self._places.put_nowait(place)

    def end(self) -> None:
        self._places.put_nowait(None)

    async def send(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        """Until all before `end` have been written."""
        while (place := await self._places.get()) is not None:
            await write(payload := await place)
            self._unsent_bytes -= len(payload)
            self._window.release()
            self._read_by = time.monotonic() + _READING_SECONDS

    async def linger(self) -> None:
        """Before ending the stream with an error, on which gRPC's clients drop what is still unread."""
        await asyncio.sleep(self._read_by - time.monotonic())

    def _fill(self, place: asyncio.Future[bytes], answer: Answer) -> None:
        if place.done() or answer.cancelled():
            place.cancel()
        elif error := answer.exception():
            place.set_exception(error)
        else:
            payload = answer.result().SerializeToString() if self._unsent_bytes < UNSENT_BYTES else _DROPPED
            self._unsent_bytes += len(payload)
            place.set_result(payload)
