"""The asyncio client. It has the blocking client's methods, to be awaited.

async with aio.connect("localhost:50051") as client:
    tracker = await client.open("plant", problem)
    batch = await tracker.change(context)
"""

import asyncio
import functools
import inspect
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

import grpc

from dmo_client import channel
from dmo_client.client_calls import DEFAULT_TIMEOUT, ClientCalls
from dmo_client.errors import FailedPrecondition
from dmo_client.results import Front
from dmo_client.session import Call, Pause, Send, T
from dmo_client.tracker_calls import History, TrackerCalls, Watch
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc

_Arguments = ParamSpec("_Arguments")
_Owner = TypeVar("_Owner")


class Transport(Protocol):
    async def send(self, request: bytes, timeout: float) -> rpc.TrackResponse: ...

    async def close(self) -> None: ...


class _GrpcTransport:
    """Requests travel on Track streams, one for each task that is waiting."""

    def __init__(self, endpoint: channel.Endpoint) -> None:
        self._endpoint = endpoint
        if endpoint.credentials:
            self._connection = grpc.aio.secure_channel(endpoint.target, endpoint.credentials, channel.OPTIONS)
        else:
            self._connection = grpc.aio.insecure_channel(endpoint.target, channel.OPTIONS)
        self._track: grpc.aio.StreamStreamMultiCallable[bytes, rpc.TrackResponse]
        self._track = self._connection.stream_stream(channel.TRACK, None, rpc.TrackResponse.FromString)
        self._idle: list[grpc.aio.StreamStreamCall[bytes, rpc.TrackResponse]] = []
        self._is_closed = False

    async def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        if self._is_closed:
            raise FailedPrecondition("the client is closed")
        self._idle = [stream for stream in self._idle if not stream.done()]
        stream = self._idle.pop() if self._idle else self._track(metadata=self._endpoint.metadata)
        response = None
        try:
            async with asyncio.timeout(timeout):
                await stream.write(request)
                response = await stream.read()
        except TimeoutError:
            return self._endpoint.no_answer("timed out")
        except (grpc.RpcError, asyncio.InvalidStateError):
            pass  # the call holds the status
        except BaseException:
            stream.cancel()
            # Closing the channel cancels its calls, though nobody has cancelled the task that waits.
            if self._is_closed and (task := asyncio.current_task()) and not task.cancelling():
                raise FailedPrecondition("the client is closed") from None
            raise
        if not isinstance(response, rpc.TrackResponse):
            return self._endpoint.failure(await stream.code(), await stream.details())
        self._idle.append(stream)
        return response

    async def close(self) -> None:
        self._is_closed = True
        await self._connection.close()


async def _complete(call: Call[T], transport: Transport) -> T:
    result: Any = None
    while True:
        try:
            step = call.send(result)
        except StopIteration as end:
            return end.value
        if isinstance(step, Send):
            result = await transport.send(step.request, step.timeout)
        elif isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
        elif inspect.isawaitable(result := step.function(step.x)):
            result = await result


def _awaitable(
    call: Callable[Concatenate[_Owner, _Arguments], Call[T]],
) -> Callable[Concatenate[_Owner, _Arguments], Coroutine[Any, Any, T]]:
    @functools.wraps(call)
    async def method(self: Any, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> T:
        return await _complete(call(self, *args, **kwargs), self._transport)

    return method


class _Fronts(AsyncIterator[Front]):
    """Unlike a generator, it carries on after a wait for its next front has timed out."""

    def __init__(self, pages: History | Watch, transport: Transport) -> None:
        self._pages, self._transport = pages, transport
        self._fetched: deque[Front] = deque()

    async def __anext__(self) -> Front:
        while not self._fetched:
            if not self._pages.has_more:
                raise StopAsyncIteration
            self._fetched += await _complete(self._pages.next_page(), self._transport)
        return self._fetched.popleft()


class Tracker(TrackerCalls):
    """A handle on one tracker. The function given to `run` may be a coroutine function."""

    def __init__(self, tracker: pb.Tracker, timeout: float, transport: Transport) -> None:
        super().__init__(tracker, timeout)
        self._transport = transport

    change = _awaitable(TrackerCalls._change)
    ask = _awaitable(TrackerCalls._ask)
    tell = _awaitable(TrackerCalls._tell)
    report = _awaitable(TrackerCalls._report)
    run = _awaitable(TrackerCalls._run)
    front = _awaitable(TrackerCalls._front)
    recommend = _awaitable(TrackerCalls._recommend)
    status = _awaitable(TrackerCalls._status)

    def history(self, start: int | None = None, stop: int | None = None) -> AsyncIterator[Front]:
        """As `dmo_client.Tracker.history`, for `async for`."""
        return _Fronts(History(self, start, stop), self._transport)

    def watch(self, start: int | None = None) -> AsyncIterator[Front]:
        """As `dmo_client.Tracker.watch`, for `async for`. "Current" means when the first front is awaited."""
        return _Fronts(Watch(self, start), self._transport)


class _Client(ClientCalls[Tracker]):
    """Fixes the kind of handle that the calls return."""

    def __init__(self, transport: Transport, timeout: float) -> None:
        super().__init__(timeout)
        self._transport = transport

    def _handle(self, tracker: pb.Tracker) -> Tracker:
        return Tracker(tracker, self._timeout, self._transport)


class Client(_Client):
    """Opens and manages trackers. Tasks of one event loop may share it."""

    open = _awaitable(_Client._open)
    get = _awaitable(_Client._get)
    list = _awaitable(_Client._list)
    update = _awaitable(_Client._update)
    delete = _awaitable(_Client._delete)

    async def close(self) -> None:
        await self._transport.close()

    async def __aenter__(self) -> Self:
        try:
            await _complete(self._greet(), self._transport)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()


def connect(
    target: str = channel.DEFAULT_TARGET,
    *,
    token: str | None = None,
    tls: channel.Tls = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Client:
    """As `dmo_client.connect`. Await the result, or use it in `async with`."""
    return Client(_GrpcTransport(channel.Endpoint(target, token, tls)), timeout)
