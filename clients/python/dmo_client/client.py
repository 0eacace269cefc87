"""The blocking client.

with connect("localhost:50051") as client:
    tracker = client.open("plant", problem)
    for context in feed:
        tracker.change(context)
        front = tracker.run(lambda x: simulate(x, context), evaluations=500)
"""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from dmo_client.channel import DEFAULT_TARGET, Endpoint, Tls
from dmo_client.client_calls import DEFAULT_TIMEOUT, ClientCalls
from dmo_client.results import Front
from dmo_client.session import Call, Pause, Send, T
from dmo_client.tracker_calls import History, TrackerCalls, Watch
from dmo_client.transport import GrpcTransport, Transport
from dmo_client.v1 import resources_pb2 as pb

_Arguments = ParamSpec("_Arguments")
_Owner = TypeVar("_Owner")


def _complete(call: Call[T], transport: Transport) -> T:
    result: Any = None
    while True:
        try:
            step = call.send(result)
        except StopIteration as end:
            return end.value
        if isinstance(step, Send):
            result = transport.send(step.request, step.timeout)
        elif isinstance(step, Pause):
            time.sleep(step.seconds)
        else:
            result = step.function(step.x)


def _blocking(
    call: Callable[Concatenate[_Owner, _Arguments], Call[T]],
) -> Callable[Concatenate[_Owner, _Arguments], T]:
    @functools.wraps(call)
    def method(self: Any, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> T:
        return _complete(call(self, *args, **kwargs), self._transport)

    return method


class Tracker(TrackerCalls):
    """A handle on one tracker. Threads may share it, except for `run` and `report`'s default environment."""

    def __init__(self, tracker: pb.Tracker, timeout: float, transport: Transport) -> None:
        super().__init__(tracker, timeout)
        self._transport = transport

    change = _blocking(TrackerCalls._change)
    ask = _blocking(TrackerCalls._ask)
    tell = _blocking(TrackerCalls._tell)
    report = _blocking(TrackerCalls._report)
    run = _blocking(TrackerCalls._run)
    front = _blocking(TrackerCalls._front)
    recommend = _blocking(TrackerCalls._recommend)
    status = _blocking(TrackerCalls._status)

    def history(self, start: int | None = None, stop: int | None = None) -> Iterator[Front]:
        """The fronts of finished environments from `start` to before `stop`; by default all that are kept."""
        return self._fronts(History(self, start, stop))

    def watch(self, start: int | None = None) -> Iterator[Front]:
        """Without end: each environment's final front, and between those the current one as it improves.

        It begins at environment `start`, by default the current one, and carries on across reconnections.
        """
        return self._fronts(Watch(self, start))

    def _fronts(self, pages: History | Watch) -> Iterator[Front]:
        # Fetched now, so that a bad start is raised here and "current" means when this was called.
        first = _complete(pages.next_page(), self._transport)

        def every_front() -> Iterator[Front]:
            yield from first
            while pages.has_more:
                yield from _complete(pages.next_page(), self._transport)

        return every_front()


class _Client(ClientCalls[Tracker]):
    """Fixes the kind of handle that the calls return."""

    def __init__(self, transport: Transport, timeout: float = DEFAULT_TIMEOUT) -> None:
        super().__init__(timeout)
        self._transport = transport

    def _handle(self, tracker: pb.Tracker) -> Tracker:
        return Tracker(tracker, self._timeout, self._transport)


class Client(_Client):
    """Opens and manages trackers. Threads may share it."""

    open = _blocking(_Client._open)
    get = _blocking(_Client._get)
    list = _blocking(_Client._list)
    update = _blocking(_Client._update)
    delete = _blocking(_Client._delete)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    target: str = DEFAULT_TARGET,
    *,
    token: str | None = None,
    tls: Tls = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Client:
    """A client of the server at "host:port". Raises `Unavailable` if none answers within five seconds.

    After that, each call reconnects and retries by itself for up to `timeout` seconds.

    `tls=True` trusts the public authorities, and `tls="ca.pem"` those in that file. A `token` is sent beyond
    loopback only with TLS. A wrong token or certificate raises `Unauthenticated` at once.
    """
    client = Client(GrpcTransport(Endpoint(target, token, tls)), timeout)
    try:
        _complete(client._greet(), client._transport)
    except BaseException:
        client.close()
        raise
    return client
