import grpc

from dmo_client import Client, channel
from dmo_client.errors import Code
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.gateway import outbox
from tests.gateway.support import Gateway, stream, wait_until
from tests.service.support import LINE
from tests.store.support import ask


def test_a_stream_that_is_not_read_holds_few_answers_and_a_repeat_gets_a_dropped_one(monkeypatch):
    monkeypatch.setattr(outbox, "UNSENT_BYTES", 200_000)
    requests = [ask("line", f"request-{number}").SerializeToString() for number in range(40)]
    # Without its probes, gRPC itself takes in little that the program has not read.
    options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with Gateway() as gateway, grpc.insecure_channel(gateway.address, options) as connection:
        settings = {"optimizer": "nsga2", "predictor": "keep", "population": 4, "batch_size": 5000}
        tracker = Client(gateway.host).open("line", LINE, **settings)
        call = connection.stream_stream(channel.TRACK, None, rpc.TrackResponse.FromString)(iter(requests))
        wait_until(lambda: tracker.status().revision == len(requests))
        responses = list(call)
        errors = [response.error for response in responses if response.HasField("error")]
        assert len(responses) == len(requests) and len(errors) > 20
        assert {(error.code, error.retryable) for error in errors} == {(Code.UNAVAILABLE, True)}
        with stream(connection) as exchange:
            assert [exchange(request).ask.header.revision for request in requests] == list(range(1, 41))
