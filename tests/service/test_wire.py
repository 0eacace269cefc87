"""The gRPC API as a client in any language meets it."""

import subprocess
import sys
import tomllib
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from dmo_client import limits, wire
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_client.v1 import service_pb2_grpc
from tests.service.support import LINE, line

ROOT = Path(__file__).parents[2]


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


@pytest.fixture
def stub(channel):
    return service_pb2_grpc.TrackerServiceStub(channel)


@pytest.fixture
def resource(remote, name):
    remote.open(name, LINE, population=4, seed=1, optimizer="moead", predictor="keep")
    return f"trackers/{name}"


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as caught:
        call(request)
    return caught.value.code().name, caught.value.details()


def test_changes_sent_without_waiting_are_all_answered_in_order_after_a_half_close(stub, resource):
    requests = [rpc.TrackRequest(change=rpc.ChangeRequest(name=resource, time=time)) for time in range(200)]
    responses = list(stub.Track(iter(requests)))
    assert [response.change.batch.environment.number for response in responses] == list(range(200))


def test_the_stream_goes_on_after_a_bad_request(channel, resource):
    good = rpc.TrackRequest(change=rpc.ChangeRequest(name=resource))
    unknown = rpc.TrackRequest(change=rpc.ChangeRequest(name=resource, context={"wind": 1}))
    payloads = [
        good.SerializeToString(),
        unknown.SerializeToString(),
        b"",
        b"\xff\xff",
        good.SerializeToString(),
    ]
    track = channel.stream_stream(f"/{wire.SERVICE}/Track", None, rpc.TrackResponse.FromString)
    responses = list(track(iter(payloads)))
    assert [response.error.code for response in responses] == [0, 3, 3, 3, 0]
    assert "'wind' is unknown" in responses[1].error.message
    assert responses[4].change.batch.environment.number == 1


def test_the_unary_forms_make_a_whole_loop(stub, resource):
    batch = stub.Ask(rpc.AskRequest(name=resource)).batch
    objectives = line(np.reshape(batch.x.values, (-1, batch.x.columns)))
    tell = rpc.TellRequest(name=resource, batch_id=batch.id)
    tell.objectives.CopyFrom(pb.Matrix(values=objectives.ravel()[:-1], columns=2))
    assert refusal(stub.Tell, tell) == (
        "INVALID_ARGUMENT",
        "objectives: 7 values do not make rows of 2 columns",
    )
    tell.objectives.values.append(objectives[-1, -1])
    assert stub.Tell(tell).batch.outcome == pb.OUTCOME_ACCEPTED
    reply = stub.GetFront(rpc.GetFrontRequest(name=resource, include_prediction=True))
    assert reply.front.objectives.values[0] == objectives[:, 0].min()
    assert reply.prediction.x == batch.x and reply.prediction.evaluated_objectives == tell.objectives
    assert refusal(stub.GetFront, rpc.GetFrontRequest(name="trackers/nobody"))[0] == "NOT_FOUND"


def test_a_watch_resumes_where_it_ended(stub, resource):
    stub.Change(rpc.ChangeRequest(name=resource))
    watch = stub.WatchFronts(rpc.WatchFrontsRequest(name=resource))
    token = next(watch).resume_token
    watch.cancel()
    for _ in range(2):
        stub.Change(rpc.ChangeRequest(name=resource))
    watch = stub.WatchFronts(rpc.WatchFrontsRequest(name=resource, resume_token=token))
    assert [front.environment.number for front in next(watch).fronts] == [0, 1, 2]
    stub.Change(rpc.ChangeRequest(name=resource))
    assert [front.environment.number for front in next(watch).fronts] == [2, 3]
    watch.cancel()


def test_a_repeat_gets_the_same_answer_within_the_window_and_is_refused_after_it(
    stub, remote, name, resource
):
    quiet = remote.get(name)
    request = rpc.ChangeRequest(name=resource, guard=rpc.Guard(request_id="first", seen_revision=0))
    answer = stub.Change(request)
    asks = [rpc.TrackRequest(ask=rpc.AskRequest(name=resource))] * (limits.RETRY_WINDOW - 1)
    assert list(stub.Track(iter(asks)))[-1].ask.header.revision == limits.RETRY_WINDOW
    assert stub.Change(request) == answer
    code, message = refusal(stub.Ask, rpc.AskRequest(name=resource, guard=request.guard))
    assert (code, message) == (
        "INVALID_ARGUMENT",
        "guard.request_id: 'first' was used for a different request",
    )
    stub.Ask(asks[0].ask)
    assert refusal(stub.Change, request)[0] == "ABORTED"
    # A handle that was merely quiet for that long catches up by itself.
    assert quiet.change().environment == 1


def test_health(channel):
    for service in ("", wire.SERVICE):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_the_committed_stubs_are_those_of_the_protos(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate_stubs.py", tmp_path], check=True)
    stubs = ROOT / "clients/python/dmo_client/v1"
    committed = {path.name: path.read_text() for path in stubs.glob("*.py*") if path.is_file()}
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == committed, "run `make stubs`"


@pytest.mark.parametrize("project", ["pyproject.toml", "clients/python/pyproject.toml"])
def test_the_oldest_libraries_allowed_are_those_that_the_stubs_need(project):
    dependencies = tomllib.loads((ROOT / project).read_text())["project"]["dependencies"]
    header = (ROOT / "clients/python/dmo_client/v1/service_pb2.py").read_text()
    protobuf = header.split("Protobuf Python Version: ")[1].split()[0]
    assert {f"protobuf>={protobuf}", f"grpcio>={service_pb2_grpc.GRPC_GENERATED_VERSION}"} <= set(
        dependencies
    )


def test_health_takes_only_short_and_known_names(channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    assert refusal(check, health_pb2.HealthCheckRequest(service="other"))[0] == "NOT_FOUND"
    assert refusal(check, health_pb2.HealthCheckRequest(service="x" * 2000))[0] == "INVALID_ARGUMENT"
