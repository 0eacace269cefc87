"""The blocking connection: requests travel on Track streams, one for each thread that is waiting."""

import queue
import threading
from typing import Protocol

import grpc

from dmo_client import channel
from dmo_client.errors import FailedPrecondition
from dmo_client.v1 import service_pb2 as rpc


class Transport(Protocol):
    def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        """The response to a serialised TrackRequest. May be called from any thread."""

    def close(self) -> None: ...


class _Stream:
    def __init__(self, connection: grpc.Channel, endpoint: channel.Endpoint) -> None:
        self._endpoint = endpoint
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._responses: queue.SimpleQueue[rpc.TrackResponse] = queue.SimpleQueue()
        track: grpc.StreamStreamMultiCallable[bytes, rpc.TrackResponse]
        track = connection.stream_stream(channel.TRACK, None, rpc.TrackResponse.FromString)
        self._call = track(iter(self._requests.get, None), metadata=endpoint.metadata)
        self.is_open = True
        # A read from a stream has no timeout and cannot be interrupted, so it gets a thread.
        threading.Thread(target=self._read, name="dmo-track", daemon=True).start()

    def _read(self) -> None:
        try:
            for response in self._call:
                self._responses.put(response)
        except grpc.RpcError:
            pass  # the call holds the same status
        self.close()
        self._responses.put(self._endpoint.failure(self._call.code(), self._call.details()))

    def exchange(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        self._requests.put(request)
        try:
            return self._responses.get(timeout=timeout)
        except BaseException as error:
            # A late response must not be taken for the answer to the next request.
            self.close()
            if isinstance(error, queue.Empty):
                return self._endpoint.no_answer("timed out")
            raise

    def close(self) -> None:
        self.is_open = False
        self._requests.put(None)
        self._call.cancel()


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
