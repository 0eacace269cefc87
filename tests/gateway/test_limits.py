"""What is past a limit is refused before an actor sees it, and what is within them works."""

import re
from pathlib import Path

import grpc
import numpy as np
import pytest

from dmo_client import InvalidArgument, Minimize, Problem, Real, aio, channel, connect, limits
from dmo_client.errors import Code
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.gateway import admission
from tests.gateway.support import stream, unary
from tests.service.support import LINE

GRPC_DEFAULT_BYTES = 4 * 2**20


def names(count):
    return [f"n{number}" for number in range(count)]


def opening(**tracker):
    return {"open_tracker": {"tracker": tracker}}


def choice(count):
    return pb.Variable(choice=pb.Choice(options=names(count)))


LISTS = {
    "variables": (limits.VARIABLES, lambda n: opening(problem={"variables": [{}] * n})),
    "objectives": (limits.OBJECTIVES, lambda n: opening(problem={"objectives": [{}] * n})),
    "constraints": (limits.CONSTRAINTS, lambda n: opening(problem={"constraints": [{}] * n})),
    "problem.context": (limits.CONTEXT_VALUES, lambda n: opening(problem={"context": names(n)})),
    "[1].choice.options": (limits.CHOICE_OPTIONS, lambda n: opening(problem={"variables": [{}, choice(n)]})),
    "context": (limits.CONTEXT_VALUES, lambda n: {"change": {"context": dict.fromkeys(names(n), 0)}}),
    "bounds": (limits.VARIABLES, lambda n: {"change": {"bounds": dict.fromkeys(names(n), pb.Range())}}),
    "restore_bounds": (limits.VARIABLES, lambda n: {"change": {"restore_bounds": names(n)}}),
    "rows": (limits.ROWS, lambda n: {"tell": {"rows": range(n)}}),
    "x.values": (limits.CELLS, lambda n: {"report": {"x": {"values": [0.0] * n}}}),
    "weights": (limits.OBJECTIVES, lambda n: {"recommend": {"weights": dict.fromkeys(names(n), 0)}}),
    "limits": (limits.OBJECTIVES, lambda n: {"recommend": {"limits": dict.fromkeys(names(n), 0)}}),
    "near": (limits.VARIABLES, lambda n: {"recommend": {"near": [0] * n}}),
}


def refusals(gateway, connection, request):
    """The messages of the unary and of the streamed form, neither of which may reach the host."""
    operation, submitted = request.WhichOneof("operation"), gateway.submitted
    with stream(connection) as exchange:
        errors = [
            unary(connection, operation, getattr(request, operation).SerializeToString()).error,
            exchange(request.SerializeToString()).error,
        ]
    assert gateway.submitted == submitted
    assert {error.code for error in errors} == {Code.INVALID_ARGUMENT}
    return [error.message for error in errors]


@pytest.mark.parametrize("field", LISTS)
def test_a_list_may_reach_its_limit_but_not_pass_it(gateway, connection, field):
    most, build = LISTS[field]
    for message in refusals(gateway, connection, rpc.TrackRequest(**build(most + 1))):
        assert message.endswith(f"{field} has {most + 1} entries; the limit is {most}")
    submitted = gateway.submitted
    with stream(connection) as exchange:
        exchange(rpc.TrackRequest(**build(most)).SerializeToString())
    assert gateway.submitted == submitted + 1


def test_every_list_that_a_request_can_hold_has_a_limit():
    def lists(message):
        for field in message.fields:
            if field.is_repeated:
                yield field.name
            # Options are limited in bytes.
            if field.message_type and field.message_type.full_name != "google.protobuf.Struct":
                yield from lists(field.message_type)

    assert set(lists(rpc.TrackRequest.DESCRIPTOR)) == set(admission.MOST_ENTRIES)


def test_only_results_may_make_a_request_large(gateway, connection):
    large = rpc.TrackRequest(**opening(name="x" * limits.PLAIN_REQUEST_BYTES))
    for message in refusals(gateway, connection, large):
        assert message.endswith(str(limits.PLAIN_REQUEST_BYTES))
    # Of two operations in one message, the last counts.
    with stream(connection) as exchange:
        response = exchange(rpc.TrackRequest(tell={}).SerializeToString() + large.SerializeToString())
    assert response.error.message.endswith(str(limits.PLAIN_REQUEST_BYTES))


def test_options_have_a_limit(gateway, connection):
    method = pb.Method(options={"padding": "x" * limits.OPTIONS_BYTES})
    for message in refusals(gateway, connection, rpc.TrackRequest(**opening(settings={"predictor": method}))):
        assert message.startswith("tracker.settings.predictor.options is")


@pytest.mark.parametrize("compression", [None, grpc.Compression.Gzip])
def test_a_message_past_the_limit_is_refused_even_if_it_travels_small(connection, compression):
    payload = bytes(limits.MESSAGE_BYTES + 1)
    assert unary(connection, "tell", payload, compression=compression).error.code == Code.RESOURCE_EXHAUSTED
    with pytest.raises(grpc.RpcError) as refusal:
        next(connection.stream_stream(channel.TRACK)(iter([payload]), compression=compression, timeout=60))
    assert refusal.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED


def test_settings_past_a_limit_create_nothing(gateway, name):
    wide = Problem([Real(variable, 0, 1) for variable in names(1000)], LINE.objectives)
    with connect(gateway.address) as client:
        for problem, settings, most in (
            (LINE, {"population": limits.ROWS + 1}, limits.ROWS),
            (LINE, {"batch_size": limits.ROWS + 1}, limits.ROWS),
            (LINE, {"retention": limits.RETENTION + 1}, limits.RETENTION),
            (wide, {"population": limits.ROWS}, limits.CELLS),
        ):
            with pytest.raises(InvalidArgument, match=str(most)):
                client.open(name, problem, **settings)
        assert name not in [tracker.name for tracker in client.list()]


def test_a_name_has_a_limit(connection):
    request = rpc.GetTrackerRequest(name="trackers/" + "x" * limits.NAME_LENGTH)
    assert unary(connection, "get_tracker", request.SerializeToString()).error.code == Code.NOT_FOUND
    request.name += "x"
    assert "longer than" in unary(connection, "get_tracker", request.SerializeToString()).error.message


def test_messages_past_the_grpc_default_reach_an_actor_and_come_back(server, gateway, name):
    problem = Problem(
        [Real(variable, 0, 1) for variable in names(limits.VARIABLES)], [Minimize("f"), Minimize("g")]
    )
    with connect(server.address) as client:
        tracker = client.open(name, problem, optimizer="moead", predictor="keep", population=110)
        batch = tracker.change()
        assert batch.x.nbytes > GRPC_DEFAULT_BYTES
        tracker.tell(batch, np.column_stack([batch.x[:, 0], -batch.x[:, 0]]), x=batch.x)

    async def front():
        async with aio.connect(server.address) as client:
            found = await (await client.get(name)).front()
            await client.delete(name)
            return found

    assert sorted(gateway.run(front()).x.tolist()) == sorted(batch.x.tolist())


def test_the_manual_states_the_limits_in_force():
    manual = (Path(__file__).parents[2] / "docs/security.md").read_text()
    rows = re.findall(r"\| ([\d,]+) \| `(\w+)` \|", manual)
    assert len(rows) > 10
    assert rows == [(f"{getattr(limits, name):,}", name) for _, name in rows]
