"""The standard health and reflection services.

Their requests are parsed here: gRPC would answer a garbled one with UNKNOWN and log a traceback, and health
is open to anyone.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from dmo_client import wire
from dmo_service.gateway.servicer import Context, serialise

_HEALTH = health_pb2.HealthCheckResponse
_LONGEST_HEALTH_REQUEST = 1_024
_WATCH_SECONDS = 0.2


def handlers(is_healthy: Callable[[], bool], is_stopping: asyncio.Event) -> list[grpc.GenericRpcHandler]:
    """Health is our own: the library's Watch writes under a lock, so one stalled reader would stop all."""
    reflector = reflection.aio.ReflectionServicer(
        [wire.SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
    )

    def status(service: str) -> int:
        if service not in (health.OVERALL_HEALTH, wire.SERVICE):
            return _HEALTH.SERVICE_UNKNOWN
        return _HEALTH.SERVING if is_healthy() else _HEALTH.NOT_SERVING

    async def check(_: object, context: Context) -> Any:
        if (now := status(await _service_in_question(context))) == _HEALTH.SERVICE_UNKNOWN:
            await context.abort(grpc.StatusCode.NOT_FOUND, "service: unknown")
        return _HEALTH(status=now)

    async def watch(_: object, context: Context) -> None:
        service, shown = await _service_in_question(context), None
        while not is_stopping.is_set():
            if (now := status(service)) != shown:
                await context.write(_HEALTH(status=(shown := now)))
            await asyncio.sleep(_WATCH_SECONDS)
        await context.write(_HEALTH(status=_HEALTH.NOT_SERVING))

    async def reflect(payloads: AsyncIterator[bytes], context: Context) -> None:
        kind = reflection_pb2.ServerReflectionRequest
        requests = (await _parsed(kind, payload, context) async for payload in payloads)
        async for response in reflector.ServerReflectionInfo(requests, context):
            await context.write(response)

    services: dict[str, dict[str, Any]] = {
        health.SERVICE_NAME: {
            "Check": grpc.stream_unary_rpc_method_handler(check, None, serialise),
            "Watch": grpc.stream_stream_rpc_method_handler(watch, None, serialise),
        },
        reflection.SERVICE_NAME: {
            "ServerReflectionInfo": grpc.stream_stream_rpc_method_handler(reflect, None, serialise)
        },
    }
    return [grpc.method_handlers_generic_handler(*service) for service in services.items()]


async def _service_in_question(context: Context) -> str:
    payload = await context.read()
    if isinstance(payload, bytes) and len(payload) > _LONGEST_HEALTH_REQUEST:
        await context.abort(
            grpc.StatusCode.INVALID_ARGUMENT, f"service: over the limit of {_LONGEST_HEALTH_REQUEST} bytes"
        )
    return (await _parsed(health_pb2.HealthCheckRequest, payload, context)).service


async def _parsed(kind: Any, payload: object, context: Context) -> Any:
    if not isinstance(payload, bytes):
        await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the call ended without a request")
    try:
        return kind.FromString(payload)
    except DecodeError as error:
        await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
