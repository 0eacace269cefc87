"""What the blocking and the asyncio connections have in common."""

import ipaddress
import os
import re
import ssl
from pathlib import Path

import grpc

from dmo_client import limits, wire
from dmo_client.errors import Code, InvalidArgument, Unauthenticated, Unavailable, error_for
from dmo_client.v1 import service_pb2 as rpc

DEFAULT_TARGET = "localhost:50051"
TRACK = f"/{wire.SERVICE}/Track"

Tls = bool | str | os.PathLike[str]
"""True trusts the public authorities; a path trusts the certificates in that PEM file."""

OPTIONS = (
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Pings reveal a server that has vanished, and keep idle streams open through firewalls.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own backoff grows to two minutes, long after a restarted server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # A plant's web proxy is no way to its own services.
    ("grpc.enable_http_proxy", 0),
)

# How a stream ends when the server stops or the connection breaks.
_BROKEN = {Code.CANCELLED, Code.UNKNOWN, Code.DEADLINE_EXCEEDED, Code.INTERNAL, Code.UNAVAILABLE}
# gRPC has no status for a certificate that it rejects, only these words in the details.
_REJECTED_CERTIFICATE = re.compile("CERTIFICATE_VERIFY_FAILED|Hostname Verification|not in peer certificate")
_HUNG_UP = re.compile("failed to connect.*(Socket closed|reset by peer|End of TCP)")
_HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.]+))(?::[0-9]+)?")


class Endpoint:
    """Where a server is, and how each side proves itself to the other."""

    def __init__(self, target: str, token: str | None, tls: Tls) -> None:
        if not isinstance(target, str) or not target or target.startswith(("http://", "https://")):
            raise InvalidArgument(f'target = {target!r}: give "host:port"')
        if token is not None and not tls and not is_loopback(target):
            raise InvalidArgument(
                f"the token would travel to {target} in clear text: pass tls=True, or the path of a CA file"
            )
        self.target = target
        self.metadata = () if token is None else (("authorization", f"Bearer {checked_token(token)}"),)
        self.credentials = _credentials(tls) if tls else None

    def no_answer(self, cause: str) -> rpc.TrackResponse:
        return wire.error_response(Unavailable(f"no answer from a dmo server at {self.target}: {cause}"))

    def failure(self, code: grpc.StatusCode, details: str | None) -> rpc.TrackResponse:
        """The response that stands for the end of a stream."""
        details = details or "the stream was closed"
        if _REJECTED_CERTIFICATE.search(details):
            return wire.error_response(
                Unauthenticated(f"the certificate of {self.target} is not trusted for that name: {details}")
            )
        if code is grpc.StatusCode.OK or code.value[0] in _BROKEN:
            return self.no_answer(details + self._hint(details))
        return wire.error_response(error_for(code.value[0], f"{self.target}: {details}"))

    def _hint(self, details: str) -> str:
        # A server that is just stopping looks the same, so these are still retried.
        if self.credentials:
            return "; if the server has no TLS, leave out tls=" if "handshake" in details.lower() else ""
        return "; if the server uses TLS, pass tls=" if _HUNG_UP.search(details) else ""


def is_loopback(address: str) -> bool:
    """Whether "host" or "host:port" is this machine, whatever any name server says."""
    found = _HOST_AND_PORT.fullmatch(address.lower())
    host = (found[1] or found[2]) if found else ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def checked_token(token: str) -> str:
    """The token without the line end that a file gives it. No message ever shows it."""
    if not isinstance(token, str) or not re.fullmatch(rf"[!-~]{{1,{limits.TOKEN_LENGTH}}}", token.strip()):
        raise InvalidArgument(f"the token must be 1 to {limits.TOKEN_LENGTH} ASCII characters without spaces")
    return token.strip()


def _credentials(tls: Tls) -> grpc.ChannelCredentials:
    if isinstance(tls, bool):
        return grpc.ssl_channel_credentials()
    try:
        # gRPC would take any bytes, and fail later without saying why.
        ssl.create_default_context(cafile=Path(tls))
        return grpc.ssl_channel_credentials(Path(tls).read_bytes())
    except (OSError, TypeError) as error:
        raise InvalidArgument(f"tls = {tls!r}: give True or the path of a PEM CA file ({error})") from None
