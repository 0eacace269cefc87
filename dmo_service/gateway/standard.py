"""The standard health and reflection services.

Their requests are parsed here: gRPC would answer a garbled one with UNKNOWN and log a traceback, and health
is open to anyone.
"""

from collections.abc import AsyncIterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from dmo_client import wire
from dmo_service.gateway.servicer import Context, serialise


def handlers(checker: health.aio.HealthServicer) -> list[grpc.GenericRpcHandler]:
    reflector = reflection.aio.ReflectionServicer(
        [wire.SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
    )

    async def check(_: object, context: Context) -> Any:
        return await checker.Check(await _health_request(context), context)

    async def watch(_: object, context: Context) -> None:
        await checker.Watch(await _health_request(context), context)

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


async def _health_request(context: Context) -> Any:
    return await _parsed(health_pb2.HealthCheckRequest, await context.read(), context)


async def _parsed(kind: Any, payload: object, context: Context) -> Any:
    if not isinstance(payload, bytes):
        await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the call ended without a request")
    try:
        return kind.FromString(payload)
    except DecodeError as error:
        await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
