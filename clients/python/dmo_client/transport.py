"""The blocking connection: requests travel on Track streams, one for each thread that is waiting."""

import math
import queue
import threading
import time
from typing import Protocol

import grpc

from dmo_client import channel
from dmo_client.errors import FailedPrecondition
from dmo_client.v1 import service_pb2 as rpc

_WATCH_SECONDS = 0.1


class Transport(Protocol):
    def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        """The response to a serialised TrackRequest. May be called from any thread."""

    def close(self) -> None: ...


class _Stream:
    def __init__(self, connection: grpc.Channel, endpoint: channel.Endpoint) -> None:
        self._endpoint = endpoint
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        track: grpc.StreamStreamMultiCallable[bytes, rpc.TrackResponse]
        track = connection.stream_stream(channel.TRACK, None, rpc.TrackResponse.FromString)
        self._call = track(iter(self._requests.get, None), metadata=endpoint.metadata)
        self._deadline = math.inf
        threading.Thread(target=self._watch, name="dmo-track", daemon=True).start()

    @property
    def is_open(self) -> bool:
        return self._call.is_active()

    def exchange(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        self._deadline = time.monotonic() + timeout
        try:
            self._requests.put(request)
            return next(self._call)
        except (grpc.RpcError, StopIteration):
            if self._is_overdue():
                return self._endpoint.no_answer("timed out")
            return self._endpoint.failure(self._call.code(), self._call.details())
        except BaseException:
            # A late response must not be taken for the answer to the next request.
            self._call.cancel()
            raise
        finally:
            self._deadline = math.inf

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def _watch(self) -> None:
        """A read from a stream has no timeout of its own."""
        while self.is_open and not self._is_overdue():
            time.sleep(_WATCH_SECONDS)
        self._call.cancel()
        self._requests.put(None)


class GrpcTransport:
    def __init__(self, endpoint: channel.Endpoint) -> None:
        self._endpoint = endpoint
        if endpoint.credentials:
            self._connection = grpc.secure_channel(endpoint.target, endpoint.credentials, channel.OPTIONS)
        else:
            self._connection = grpc.insecure_channel(endpoint.target, channel.OPTIONS)
        self._idle: queue.SimpleQueue[_Stream] = queue.SimpleQueue()
        self._is_closed = False

    def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        stream = self._idle_stream()
        response = stream.exchange(request, timeout)
        if stream.is_open:
            self._idle.put(stream)
        return response

    def _idle_stream(self) -> _Stream:
        if self._is_closed:
            raise FailedPrecondition("the client is closed")
        try:
            while not (stream := self._idle.get_nowait()).is_open:
                pass
        except queue.Empty:
            return _Stream(self._connection, self._endpoint)
        return stream

    def close(self) -> None:
        self._is_closed = True
        self._connection.close()
