"""The RPCs. Each wraps its request as Track would carry it, and hands it to the dispatcher."""

import asyncio
import functools
from collections.abc import AsyncIterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from dmo_client import wire
from dmo_client.errors import Code, InvalidArgument
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.gateway.dispatcher import Answer, Dispatcher
from dmo_service.gateway.metrics import Metrics

Context = grpc.aio.ServicerContext[Any, Any]

# How many requests of one stream may be in hand. Beyond that, gRPC's flow control holds the sender back.
_STREAM_WINDOW = 64


class Servicer:
    def __init__(self, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._dispatcher, self._metrics = dispatcher, metrics

    def handlers(self) -> grpc.GenericRpcHandler:
        # Requests are parsed here and not by gRPC, which would answer a garbled one with UNKNOWN.
        serialise = {"response_serializer": lambda message: message.SerializeToString()}
        methods: dict[str, Any] = {"Track": grpc.stream_stream_rpc_method_handler(self._track, **serialise)}
        for field in rpc.TrackRequest.DESCRIPTOR.fields:
            method = field.name.title().replace("_", "")
            if field.name == "watch_fronts":
                methods[method] = grpc.unary_stream_rpc_method_handler(self._watch, **serialise)
            else:
                methods[method] = grpc.unary_unary_rpc_method_handler(
                    functools.partial(self._unary, field.name), **serialise
                )
        return grpc.method_handlers_generic_handler(wire.SERVICE, methods)

    async def _unary(self, operation: str, payload: bytes, context: Context) -> Any:
        return await self._result(operation, await _wrapped(operation, payload, context), context)

    async def _watch(self, payload: bytes, context: Context) -> AsyncIterator[rpc.WatchFrontsResponse]:
        request = await _wrapped("watch_fronts", payload, context)
        uid = None
        while True:
            page = await self._result("watch_fronts", request, context)
            uid = uid or page.header.tracker_uid
            if page.header.tracker_uid != uid:
                await context.abort(grpc.StatusCode.NOT_FOUND, "the tracker has been deleted")
            request.watch_fronts.resume_token = page.resume_token
            if page.fronts:
                yield page

    async def _result(self, operation: str, request: rpc.TrackRequest, context: Context) -> Any:
        response = await self._dispatcher.call(request)
        if response.HasField("error"):
            await context.abort(grpc.StatusCode[Code(response.error.code).name], response.error.message)
        return getattr(response, operation)

    async def _track(self, payloads: AsyncIterator[bytes], context: Context) -> None:
        await self._dispatcher.is_started.wait()
        answers: asyncio.Queue[Answer | None] = asyncio.Queue()
        window = asyncio.Semaphore(_STREAM_WINDOW)
        reader = asyncio.create_task(self._read(payloads, answers, window))
        # An idle stream would keep a stopping server waiting, so it is ended after its last answer.
        stopping = asyncio.create_task(self._dispatcher.is_stopping.wait())
        stopping.add_done_callback(lambda _: reader.cancel())
        reader.add_done_callback(lambda _: answers.put_nowait(None))
        self._metrics.streams.inc()
        try:
            while (answer := await answers.get()) is not None:
                await context.write(await answer)
                window.release()
        finally:
            self._metrics.streams.dec()
            stopping.cancel()
        if reader.cancelled():
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the server is stopping")

    async def _read(
        self, payloads: AsyncIterator[bytes], answers: asyncio.Queue[Answer | None], window: asyncio.Semaphore
    ) -> None:
        async for payload in payloads:
            await window.acquire()
            try:
                answer = self._dispatcher.submit(rpc.TrackRequest.FromString(payload))
            except DecodeError as error:
                answer = self._dispatcher.refuse(rpc.TrackRequest(), InvalidArgument(str(error)))
            answers.put_nowait(answer)


async def _wrapped(operation: str, payload: bytes, context: Context) -> rpc.TrackRequest:
    request = rpc.TrackRequest()
    message = getattr(request, operation)
    message.SetInParent()
    try:
        message.MergeFromString(payload)
    except DecodeError as error:
        await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
    return request
