"""The socket between a gateway and an actor."""

import asyncio
import socket
import struct
from contextlib import closing

import pytest
import uvloop
from hypothesis import example, given
from hypothesis import strategies as st

from dmo_service.cluster import link
from dmo_service.cluster.link import Link, Listener


class Mirror:
    """Answers each request with its bytes reversed."""

    def __init__(self):
        self.calls = []
        self.listener = Listener("127.0.0.1", self)
        self.address = self.listener.address

    def __call__(self, requests):
        self.calls.append(requests)
        return [request[::-1] for request in requests]

    def connect(self):
        return socket.create_connection((self.address.ip, self.address.port), timeout=30)


@pytest.fixture(scope="module")
def mirror():
    mirror = Mirror()
    yield mirror
    mirror.listener.shutdown()
    mirror.listener.server_close()


async def calls(address, groups):
    with closing(await Link.open(address)) as connection:
        return [await connection.call(group) for group in groups]


@given(st.lists(st.lists(st.binary(max_size=300), max_size=5), max_size=4))
@example([[bytes(range(256)) * 20_000, b"after"], [], [b""]])
def test_every_group_gets_its_own_replies(mirror, groups):
    replies = uvloop.run(calls(mirror.address, groups))
    assert replies == [[request[::-1] for request in group] for group in groups]


def test_nothing_is_served_without_the_secret(mirror):
    mirror.calls.clear()
    with pytest.raises(OSError):
        uvloop.run(calls(mirror.address._replace(secret=bytes(32)), [[b"request"]]))
    assert mirror.calls == []


def test_a_silent_caller_is_hung_up_on_and_holds_up_nobody(mirror, monkeypatch):
    monkeypatch.setattr(link, "_GREETING_SECONDS", 1.0)
    with mirror.connect() as silent:
        assert uvloop.run(calls(mirror.address, [[b"ab"]])) == [[b"ba"]]
        assert silent.recv(1) == b""


@pytest.mark.parametrize("kept", [1, 3, 4, 5, -1])
def test_a_group_that_was_cut_short_is_not_served(mirror, kept):
    mirror.calls.clear()
    with mirror.connect() as gateway:
        gateway.sendall(mirror.address.secret + link._frame([bytes(70_000), b"second"])[:kept])
        gateway.shutdown(socket.SHUT_WR)
        assert gateway.recv(1) == b""
    assert mirror.calls == []


@pytest.mark.parametrize("is_reset", [False, True])
def test_a_link_that_broke_while_it_was_idle_says_so(is_reset):
    async def call_after_a_break():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            connection = await Link.open(link.Address(*listener.getsockname(), b"secret"))
            with listener.accept()[0] as actor:
                actor.recv(100)
                actor.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", is_reset, 0))
        await asyncio.sleep(0.1)
        with closing(connection), pytest.raises(OSError):
            await connection.call([b"request"])

    uvloop.run(call_after_a_break())
