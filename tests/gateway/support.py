"""A gateway in this process, over a real host and without Ray, and raw ways to call it."""

import asyncio
import http.client
import queue
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import grpc
from prometheus_client.parser import text_string_to_metric_families

from dmo_client import channel, wire
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster.vitals import Vitals
from dmo_service.config import ServerConfig
from dmo_service.gateway.listeners import Listeners
from dmo_service.host.local import LocalTransport
from dmo_service.store.database import IN_MEMORY
from dmo_service.store.store import Store

TOKEN = "a-token-for-these-tests-only"
WELL = Vitals(ray_is_up=True, store_is_up=True, actors=1)
OPERATIONS = [field.name for field in rpc.TrackRequest.DESCRIPTOR.fields]


def new_host():
    return LocalTransport(Store(IN_MEMORY))


class Gateway:
    def __init__(self, **settings):
        self.config = ServerConfig(port=0, http_port=0, **settings)
        self.host = new_host()
        self.submitted = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._actor = ThreadPoolExecutor(1)

    def run(self, coroutine):
        """On the gateway's loop, as gRPC's asyncio layer is only at ease with one loop at a time."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(120)

    def _submit(self, request):
        self.submitted += 1
        return self._loop.run_in_executor(self._actor, self.host.send, request.SerializeToString(), 60)

    async def _start(self):
        self.listeners = await Listeners(self.config).__aenter__()
        self.listeners.dispatcher.start(self._submit)
        await self.listeners.report(WELL)
        self.address, self.url = self.listeners.address, self.listeners.url

    def __enter__(self):
        self._thread.start()
        self.run(self._start())
        return self

    def __exit__(self, *_):
        self.run(self.listeners.__aexit__())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._actor.shutdown()
        self.host.close()


def plain_channel(address):
    return grpc.insecure_channel(address, channel.OPTIONS)


def method(operation):
    return f"/{wire.SERVICE}/{operation.title().replace('_', '')}"


def unary(connection, operation, payload, **options):
    """The answer of the operation's own RPC, in the form that Track would give it."""
    response = rpc.TrackResponse()
    # The same on the wire as a unary call, and it also fits WatchFronts.
    call = connection.unary_stream(method(operation))(payload, timeout=60, **options)
    try:
        reply = next(call)
    except grpc.RpcError as error:
        return rpc.TrackResponse(error=rpc.Error(code=error.code().value[0], message=error.details()))
    finally:
        call.cancel()
    getattr(response, operation).SetInParent()
    getattr(response, operation).MergeFromString(reply)
    return response


@contextmanager
def stream(connection):
    """A function that sends bytes on one Track stream, and returns the response."""
    payloads = queue.SimpleQueue()
    call = connection.stream_stream(channel.TRACK)(iter(payloads.get, None))

    def exchange(payload):
        payloads.put(payload)
        return rpc.TrackResponse.FromString(next(call))

    try:
        yield exchange
    finally:
        payloads.put(None)
        call.cancel()


def fetch(url, headers=None, authority=None):
    """The response, with its body as `text`."""
    parts = urlsplit(url)
    if authority:
        context = ssl.create_default_context(cafile=authority)
        connection = http.client.HTTPSConnection(parts.netloc, timeout=60, context=context)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    with closing(connection):
        connection.request("GET", url.partition(parts.netloc)[2] or "/", headers=headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
    return response


def scrape(url, **options):
    """Every sample's value, by its name followed by its labels' values in order of the labels' names."""
    families = text_string_to_metric_families(fetch(f"{url}/metrics", **options).text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
