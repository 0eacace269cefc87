"""The connection on which a gateway sends requests to an actor.

Ray starts, places, names and watches the actors, but a Ray call costs several times a small request's work.
So requests travel on a plain socket, as MessagePack lists of messages. Only whoever can call the actor
through Ray learns the socket's secret.
"""

import asyncio
import hmac
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn, Self

import msgpack

_SECRET_BYTES = 32
_GREETING_SECONDS = 15.0
_LENGTH_BYTES = 4
_BUFFER_BYTES = 2**20

Handler = Callable[[list[bytes]], list[bytes]]


class Address(NamedTuple):
    ip: str
    port: int
    secret: bytes


def listen(ip: str, handle: Handler) -> Address:
    """Serves each gateway in a thread of its own, for as long as the process lives."""
    listener = socket.create_server((ip, 0), family=socket.AF_INET6 if ":" in ip else socket.AF_INET)
    address = Address(ip, listener.getsockname()[1], secrets.token_bytes(_SECRET_BYTES))

    def accept() -> NoReturn:
        while True:
            with suppress(ConnectionError):
                arguments = listener.accept()[0], address.secret, handle
                threading.Thread(target=_serve, args=arguments, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return address


def _serve(connection: socket.socket, secret: bytes, handle: Handler) -> None:
    with suppress(OSError), connection, connection.makefile("rb", _BUFFER_BYTES) as incoming:
        connection.settimeout(_GREETING_SECONDS)
        if not hmac.compare_digest(incoming.read(_SECRET_BYTES), secret):
            return
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        # Frees this thread if the gateway's machine vanishes.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        while length := int.from_bytes(incoming.read(_LENGTH_BYTES)):
            if len(packed := incoming.read(length)) == length:  # or else the gateway has gone
                connection.sendall(_frame(handle(msgpack.unpackb(packed))))


def _frame(messages: list[bytes]) -> bytes:
    packed = msgpack.packb(messages)
    return len(packed).to_bytes(_LENGTH_BYTES) + packed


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
        self._writer.write(_frame(requests))
        try:
            length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            return msgpack.unpackb(await self._reader.readexactly(length))
        except EOFError:
            raise ConnectionResetError("the actor closed it") from None

    def close(self) -> None:
        self._writer.transport.abort()
