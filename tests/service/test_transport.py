"""The blocking connection, against a gRPC server that answers when it is told to."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from dmo_client import wire
from dmo_client.channel import Endpoint
from dmo_client.errors import Code
from dmo_client.transport import GrpcTransport
from dmo_client.v1 import service_pb2 as rpc
from tests.clusters import wait_until


class Parrot:
    """Quotes each request in an error. It holds back the answer to "slow", and hangs up after "last"."""

    def __init__(self):
        self.has_slow_request, self.may_answer = threading.Event(), threading.Event()
        self.streams = 0

    def track(self, requests, _):
        self.streams += 1
        for request in requests:
            if request == b"slow":
                self.has_slow_request.set()
                self.may_answer.wait(60)
            yield rpc.TrackResponse(error=rpc.Error(message=request)).SerializeToString()
            if request == b"last":
                return


@pytest.fixture
def parrot():
    parrot = Parrot()
    methods = {"Track": grpc.stream_stream_rpc_method_handler(parrot.track)}
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(wire.SERVICE, methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    parrot.transport = GrpcTransport(Endpoint(f"127.0.0.1:{port}", None, False))
    yield parrot
    parrot.may_answer.set()
    parrot.transport.close()
    server.stop(None).wait()


def watchers():
    return {thread for thread in threading.enumerate() if thread.name == "dmo-track"}


def test_a_late_answer_is_not_taken_for_the_next_one(parrot):
    error = parrot.transport.send(b"slow", 0.3).error
    assert (error.code, error.retryable) == (Code.UNAVAILABLE, True) and "timed out" in error.message
    parrot.may_answer.set()
    assert parrot.transport.send(b"next", 60).error.message == "next"


def test_an_interrupt_ends_the_wait_and_the_connection_still_works(parrot):
    def interrupt():
        parrot.has_slow_request.wait(60)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=interrupt).start()
            parrot.transport.send(b"slow", 60)
    finally:
        signal.signal(signal.SIGINT, previous)
    parrot.may_answer.set()
    assert parrot.transport.send(b"next", 60).error.message == "next"


def test_a_stream_is_used_again_until_it_ends_and_leaves_no_thread(parrot):
    others = watchers()
    for request in ("first", "second", "last"):
        assert parrot.transport.send(request.encode(), 60).error.message == request
    assert parrot.streams == 1
    wait_until(lambda: watchers() <= others, "the end of the stream to be noticed")
    assert parrot.transport.send(b"again", 60).error.message == "again"
    parrot.transport.close()
    wait_until(lambda: watchers() <= others, "the closed transport's thread to end")
