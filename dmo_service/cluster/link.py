"""The connection on which a gateway sends requests to an actor.

Ray starts, places, names and watches the actors, but a Ray call costs several times a small request's work.
So requests travel on a plain socket, as MessagePack lists of messages. Only whoever can call the actor
through Ray learns the socket's secret.
"""

import asyncio
import hmac
import secrets
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self

import msgpack

from dmo_client.channel import is_loopback

_SECRET_BYTES = 32
_GREETING_SECONDS = 15.0
_LENGTH_BYTES = 4
_BUFFER_BYTES = 2**20

Handler = Callable[[list[bytes]], list[bytes]]


class Address(NamedTuple):
    ip: str
    port: int
    secret: bytes


class Listener(socketserver.ThreadingTCPServer):
    """The actor's end. It serves each gateway in a thread of its own."""

    daemon_threads, request_queue_size = True, socket.SOMAXCONN

    def __init__(self, ip: str, handle: Handler) -> None:
        self.address_family = socket.AF_INET6 if ":" in ip else socket.AF_INET
        # As Ray does: behind address translation, a node's address is not that of any of its interfaces.
        interface = ip if ip == "::1" or is_loopback(ip) else ""
        super().__init__((interface, 0), socketserver.BaseRequestHandler)
        self.address = Address(ip, self.server_address[1], secrets.token_bytes(_SECRET_BYTES))
        self._handle = handle
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, connection: Any, _: object) -> None:
        with suppress(OSError), connection.makefile("rb", _BUFFER_BYTES) as incoming:
            connection.settimeout(_GREETING_SECONDS)
            if not hmac.compare_digest(incoming.read(_SECRET_BYTES), self.address.secret):
                return
            connection.settimeout(None)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            # Frees this thread if the gateway's machine vanishes.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            while length := int.from_bytes(incoming.read(_LENGTH_BYTES)):
                if len(packed := incoming.read(length)) == length:  # or else the gateway has gone
                    connection.sendall(_frame(self._handle(msgpack.unpackb(packed))))


class Link:
    """The gateway's end, for one call at a time. Raises `OSError` once it is broken."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls, address: Address) -> Self:
        reader, writer = await asyncio.open_connection(address.ip, address.port, limit=_BUFFER_BYTES)
        writer.write(address.secret)
        return cls(reader, writer)

    async def call(self, requests: list[bytes]) -> list[bytes]:
        if self._writer.is_closing():  # uvloop's write would raise a RuntimeError
            raise ConnectionResetError("it broke while it was idle")
        self._writer.write(_frame(requests))
        try:
            length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            return msgpack.unpackb(await self._reader.readexactly(length))
        except EOFError:
            raise ConnectionResetError("the actor closed it") from None

    def close(self) -> None:
        self._writer.transport.abort()


def _frame(messages: list[bytes]) -> bytes:
    packed = msgpack.packb(messages)
    return len(packed).to_bytes(_LENGTH_BYTES) + packed
