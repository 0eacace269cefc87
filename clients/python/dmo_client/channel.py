"""What the blocking and the asyncio connections have in common."""

import grpc

from dmo_client import limits, wire
from dmo_client.errors import Code, Unavailable, error_for
from dmo_client.v1 import service_pb2 as rpc

DEFAULT_TARGET = "localhost:50051"
TRACK = f"/{wire.SERVICE}/Track"

OPTIONS = (
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Pings reveal a server that has vanished, and keep idle streams open through firewalls.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own backoff grows to two minutes, long after a restarted server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # A plant's web proxy is no way to its own services.
    ("grpc.enable_http_proxy", 0),
)

# How a stream ends when the server stops or the connection breaks.
_BROKEN = {Code.CANCELLED, Code.UNKNOWN, Code.DEADLINE_EXCEEDED, Code.INTERNAL, Code.UNAVAILABLE}


def no_answer(target: str, cause: str) -> rpc.TrackResponse:
    return wire.error_response(Unavailable(f"no answer from a dmo server at {target}: {cause}"))


def failure(target: str, code: grpc.StatusCode, details: str | None) -> rpc.TrackResponse:
    """The response that stands for the end of a stream."""
    if code is grpc.StatusCode.OK or code.value[0] in _BROKEN:
        return no_answer(target, details or "the stream was closed")
    return wire.error_response(error_for(code.value[0], f"{target}: {details}"))
