"""The gRPC and the HTTP listener, in front of one dispatcher."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from typing import Any, Self

import grpc
import structlog
from aiohttp import web
from grpc_health.v1 import health

from dmo_client import limits
from dmo_service.cluster.vitals import Vitals
from dmo_service.config import CannotStart, ServerConfig
from dmo_service.dashboard import routes as dashboard
from dmo_service.gateway import standard
from dmo_service.gateway.access import Access
from dmo_service.gateway.dispatcher import Dispatcher
from dmo_service.gateway.metrics import Metrics
from dmo_service.gateway.servicer import Context, Servicer
from dmo_service.gateway.web import application

GRACE_SECONDS = 20.0
# HTTP only reads, and a page's event stream never ends by itself.
_HTTP_GRACE_SECONDS = 0.5
OPTIONS = (
    # By default gRPC shares a port that is taken, and each server would get some of the connections.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Let clients ping on idle streams.
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.keepalive_permit_without_calls", 1),
    # Our own pings free the streams of clients that have vanished.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
)

log = structlog.get_logger()


class Listeners:
    """Takes both ports when made, and answers inside `async with`. Requests wait for `dispatcher.start`."""

    def __init__(self, config: ServerConfig) -> None:
        self._access = access = Access(config)
        self._host = f"[{access.ip}]" if access.ip.version == 6 else str(access.ip)
        self.metrics = Metrics()
        self.dispatcher = Dispatcher(self.metrics)
        self.is_healthy = False
        standard_handlers = standard.handlers(lambda: self.is_healthy, self.dispatcher.is_stopping)
        self._grpc = grpc.aio.server(
            handlers=[Servicer(self.dispatcher, self.metrics).handlers(), *standard_handlers],
            interceptors=[_TokenCheck(access, self.metrics)] if access.needs_token else [],
            options=OPTIONS,
        )
        self.app = application(access, self.metrics, lambda: self.is_healthy)
        self.app.add_routes(dashboard.routes(self.dispatcher.call))
        self._http = web.AppRunner(
            self.app, access_log=None, handler_cancellation=True, shutdown_timeout=_HTTP_GRACE_SECONDS
        )
        self.address = f"{self._host}:{self._bind_grpc(config.port)}"
        self._http_socket = self._bind("--http-port", config.http_port)
        self.url = (
            f"{'https' if access.http_tls else 'http'}://{self._host}:{self._http_socket.getsockname()[1]}"
        )

    async def __aenter__(self) -> Self:
        self._set_health(False)
        await self._http.setup()
        await web.SockSite(self._http, self._http_socket, ssl_context=self._access.http_tls).start()
        await self._grpc.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.dispatcher.stop()
        self._set_health(False)
        await asyncio.gather(self._grpc.stop(GRACE_SECONDS), self._http.cleanup())

    async def report(self, vitals: Vitals) -> None:
        """Shows them in the metrics and in both health checks."""
        self.metrics.show(vitals)
        is_healthy = vitals.is_healthy and self.dispatcher.is_started.is_set()
        if is_healthy != self.is_healthy:
            (log.info if is_healthy else log.error)(
                "healthy" if is_healthy else "unhealthy",
                ray_is_up=vitals.ray_is_up,
                store_is_up=vitals.store_is_up,
                actors=vitals.actors,
            )
            self._set_health(is_healthy)

    def _set_health(self, is_healthy: bool) -> None:
        self.is_healthy = is_healthy
        self.metrics.healthy.set(is_healthy)

    def _bind_grpc(self, port: int) -> int:
        # gRPC would only say that it failed; a plain socket says why.
        self._bind("--port", port).close()
        if self._access.grpc_tls:
            return self._grpc.add_secure_port(f"{self._host}:{port}", self._access.grpc_tls)
        return self._grpc.add_insecure_port(f"{self._host}:{port}")

    def _bind(self, flag: str, port: int) -> socket.socket:
        ip = self._access.ip
        family = socket.AF_INET6 if ip.version == 6 else socket.AF_INET
        try:
            return socket.create_server(
                (str(ip), port), family=family, dualstack_ipv6=ip.version == 6 and ip.is_unspecified
            )
        except OSError as error:
            raise CannotStart(f"cannot listen on port {port} ({flag}): {error.strerror}") from error


class _TokenCheck(grpc.aio.ServerInterceptor):
    """Lets only health checks by without the token."""

    def __init__(self, access: Access, metrics: Metrics) -> None:
        self._access, self._metrics = access, metrics

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], call: grpc.HandlerCallDetails
    ) -> Any:
        authorization = str(dict(call.invocation_metadata).get("authorization", ""))
        if self._access.admits(authorization) or call.method.startswith(f"/{health.SERVICE_NAME}/"):
            return await continuation(call)
        self._metrics.denials.labels("grpc").inc()
        # A streaming handler fits every kind of call, and runs before any message is read.
        return grpc.stream_stream_rpc_method_handler(_deny)


async def _deny(_: object, context: Context) -> None:
    await context.abort(grpc.StatusCode.UNAUTHENTICATED, "the token is missing or wrong")
