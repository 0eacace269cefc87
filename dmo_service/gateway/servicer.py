"""The RPCs. Each wraps its request as Track would carry it, and hands it to the dispatcher."""

import asyncio
import functools
from collections.abc import AsyncIterator
from typing import Any

import grpc
from google.protobuf.message import Message

from dmo_client import wire
from dmo_client.errors import Code, InvalidArgument
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.gateway import admission
from dmo_service.gateway.dispatcher import Dispatcher
from dmo_service.gateway.metrics import Metrics
from dmo_service.gateway.outbox import Outbox

Context = grpc.aio.ServicerContext[Any, Any]


def serialise(message: Message) -> bytes:
    return message.SerializeToString()


class Servicer:
    def __init__(self, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._dispatcher, self._metrics = dispatcher, metrics

    def handlers(self) -> grpc.GenericRpcHandler:
        # Requests are parsed here and not by gRPC, which would answer a garbled one with UNKNOWN.
        # All are read as streams, as gRPC never answers a unary call that brings no message.
        methods: dict[str, Any] = {"Track": grpc.stream_stream_rpc_method_handler(self._track)}
        for field in rpc.TrackRequest.DESCRIPTOR.fields:
            method = field.name.title().replace("_", "")
            if field.name == "watch_fronts":
                methods[method] = grpc.stream_stream_rpc_method_handler(self._watch, None, serialise)
            else:
                methods[method] = grpc.stream_unary_rpc_method_handler(
                    functools.partial(self._unary, field.name), None, serialise
                )
        return grpc.method_handlers_generic_handler(wire.SERVICE, methods)

    async def _unary(self, operation: str, _: object, context: Context) -> Any:
        return await self._result(operation, await self._admitted(operation, context), context)

    async def _watch(self, _: object, context: Context) -> AsyncIterator[rpc.WatchFrontsResponse]:
        request = await self._admitted("watch_fronts", context)
        uid = None
        while True:
            page = await self._result("watch_fronts", request, context)
            uid = uid or page.header.tracker_uid
            if page.header.tracker_uid != uid:
                await context.abort(grpc.StatusCode.NOT_FOUND, "the tracker has been deleted")
            request.watch_fronts.resume_token = page.resume_token
            if page.fronts:
                yield page

    async def _admitted(self, operation: str, context: Context) -> rpc.TrackRequest:
        request, payload = rpc.TrackRequest(), await context.read()
        try:
            if not isinstance(payload, bytes):
                raise InvalidArgument("the call ended without a request")
            admission.read(request, payload, operation)
        except InvalidArgument as error:
            await _abort_on_error(await self._dispatcher.refuse(request, error), context)
        return request

    async def _result(self, operation: str, request: rpc.TrackRequest, context: Context) -> Any:
        response = await self._dispatcher.call(request)
        await _abort_on_error(response, context)
        return getattr(response, operation)

    async def _track(self, payloads: AsyncIterator[bytes], context: Context) -> None:
        await self._dispatcher.is_started.wait()
        outbox = Outbox()
        reader = asyncio.create_task(self._read(payloads, outbox))
        # An idle stream would keep a stopping server waiting, so it is ended after its last answer.
        stopping = asyncio.create_task(self._dispatcher.is_stopping.wait())
        stopping.add_done_callback(lambda _: reader.cancel())
        reader.add_done_callback(lambda _: outbox.end())
        self._metrics.streams.inc()
        try:
            await outbox.send(context.write)
        finally:
            self._metrics.streams.dec()
            stopping.cancel()
        if reader.cancelled():
            await outbox.linger()
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the server is stopping")
        reader.result()

    async def _read(self, payloads: AsyncIterator[bytes], outbox: Outbox) -> None:
        async for payload in payloads:
            await outbox.wait_for_room()
            request = rpc.TrackRequest()
            try:
                admission.read(request, payload)
            except InvalidArgument as error:
                outbox.add(self._dispatcher.refuse(request, error))
            else:
                outbox.add(self._dispatcher.submit(request))


async def _abort_on_error(response: rpc.TrackResponse, context: Context) -> None:
    if response.HasField("error"):
        await context.abort(grpc.StatusCode[Code(response.error.code).name], response.error.message)
