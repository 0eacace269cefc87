"""The life of a server: listen, start the actors, serve, and stop cleanly."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from dmo_client import limits, wire
from dmo_client.errors import Unavailable
from dmo_service.cluster import runtime
from dmo_service.config import CannotStart, ServerConfig
from dmo_service.gateway.dispatcher import Dispatcher
from dmo_service.gateway.servicer import Servicer
from dmo_service.store.database import sqlite_url
from dmo_service.store.store import Store

_HOST = "127.0.0.1"
_GRACE_SECONDS = 20.0
_OPTIONS = (
    # By default gRPC shares a port that is taken, and each server would get some of the connections.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Let clients ping on idle streams.
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.keepalive_permit_without_calls", 1),
)


async def serve(config: ServerConfig, announce: Callable[[str], None]) -> None:
    """Serves until SIGINT or SIGTERM. `announce` gets the address once requests are being answered."""
    dispatcher, checker = Dispatcher(), health.aio.HealthServicer()
    server = grpc.aio.server(handlers=[Servicer(dispatcher).handlers()], options=_OPTIONS)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    reflection.enable_server_reflection([wire.SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    address = _listen(server, config.port)
    store_url = _prepare_store(config)
    await _report_health(checker, health_pb2.HealthCheckResponse.NOT_SERVING)
    _stop_on_signals(dispatcher)
    # Listening starts first: requests that come while Ray starts wait for it.
    await server.start()
    with ExitStack() as stack:
        try:
            await asyncio.to_thread(stack.enter_context, runtime.running(config.ray_address, config.actors))
            from dmo_service.cluster.pool import Pool  # imports Ray, which had to be configured first

            pool = Pool(store_url, config.actors)
            await pool.ready()
            dispatcher.start(pool.submit)
            await _report_health(checker, health_pb2.HealthCheckResponse.SERVING)
            announce(address)
            await dispatcher.is_stopping.wait()
        finally:
            dispatcher.stop()
            await checker.enter_graceful_shutdown()
            await server.stop(_GRACE_SECONDS)
        await asyncio.wait_for(pool.close(), _GRACE_SECONDS)


def _listen(server: grpc.aio.Server, port: int) -> str:
    try:
        # gRPC would only say that it failed; a plain socket says why.
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise CannotStart(f"cannot listen on port {port}: {error.strerror}") from error
    return f"{_HOST}:{server.add_insecure_port(f'{_HOST}:{port}')}"


def _prepare_store(config: ServerConfig) -> str:
    url = sqlite_url(config.data)
    store = Store(url)
    try:
        config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        store.prepare()
    except (OSError, Unavailable) as error:
        raise CannotStart(f"cannot keep data in {config.data}: {error}") from error
    finally:
        store.close()
    return url


def _stop_on_signals(dispatcher: Dispatcher) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, dispatcher.stop)


async def _report_health(checker: health.aio.HealthServicer, status: int) -> None:
    for service in (health.OVERALL_HEALTH, wire.SERVICE):
        await checker.set(service, status)
