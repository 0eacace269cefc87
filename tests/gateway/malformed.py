"""Valid requests, and seeded ways to spoil them."""

import math

import numpy as np
from google.protobuf.descriptor import FieldDescriptor as Field

from dmo_client import wire
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from tests.service.support import PLANT

POPULATION = 8

_TEXTS = [
    *("", " ", "\0", "a\nb", "'; DROP TABLE trackers; --"),
    *("../..", "trackers/", "trackers/a/b", "trackers/\0"),
    *("x" * 129, "\U0001d54f" * 2000, "%s{0}%", "-1", "0:0", "-5:3", "9" * 5000, "1:2:3", "١٢"),
    *("flow", "pumps", "mode", "cost", "demand", "order", "auto", "kalman", "os.system"),
]
_WHOLE = [0, 1, -1, 2, 3, 7, 5001, 2**31 - 1, -(2**31)]
_REAL = [0.0, -0.0, 1.0, -1.0, 0.5, 30.0, 5e-324, 1e-200, 1e15, 1e200, 1.7e308, -1.7e308]
_VALUES = {
    Field.CPPTYPE_STRING: _TEXTS,
    Field.CPPTYPE_UINT32: [0, 1, 2**32 - 1],
    Field.CPPTYPE_INT32: _WHOLE,
    Field.CPPTYPE_INT64: [*_WHOLE, 2**63 - 1, -(2**63)],
    Field.CPPTYPE_DOUBLE: [*_REAL, math.nan, math.inf, -math.inf],
    Field.CPPTYPE_BOOL: [True, False],
    Field.CPPTYPE_ENUM: [0, 99],
}


def opening(name, optimizer="auto", predictor="auto", detect_changes=False):
    settings = pb.Settings(
        optimizer=pb.Method(name=optimizer),
        predictor=pb.Method(name=predictor),
        population=POPULATION,
        seed=1,
        retention=3,
        detect_changes=detect_changes,
    )
    tracker = pb.Tracker(name=name, problem=wire.problem_to_wire(PLANT), settings=settings)
    return rpc.TrackRequest(open_tracker=rpc.OpenTrackerRequest(tracker=tracker))


def valid(operation, name, batch, step, revision):
    """A request that the tracker which handed out `batch` would accept."""
    if operation == "open_tracker":
        return opening(f"{name}-{step}")
    request = rpc.TrackRequest()
    message = getattr(request, operation)
    message.SetInParent()
    if hasattr(message, "name"):
        message.name = name
    if hasattr(message, "guard"):
        message.guard.request_id, message.guard.seen_revision = f"request-{step}", revision
    match operation:
        case "change":
            message.context["demand"], message.time, message.event_id = 20 + step % 7, step, f"event-{step}"
            message.bounds["flow"].high = 40
            message.restore_bounds.append("heat")
        case "tell" | "report":
            x = wire.read_matrix(batch.x, "x")
            wire.write_matrix(message.x, x)
            wire.write_matrix(message.objectives, np.column_stack([x[:, 0] ** 2 + x[:, 1], x[:, 0]]))
            wire.write_matrix(message.constraints, x[:, :1] - 30)
            if operation == "tell":
                message.batch_id = batch.id
                message.rows.extend(range(len(x)))
            else:
                message.environment = batch.environment.number
        case "recommend":
            message.weights["cost"], message.limits["output"] = 2, 1
            message.near.extend([10, 20, 3, 0])
        case "update_tracker":
            message.retention = 2
    return request


def spoil_fields(message, random):
    """Clears one field somewhere inside the message, or gives it an awkward value."""
    field = random.choice(message.DESCRIPTOR.fields)
    value = getattr(message, field.name)
    if random.random() < 0.1:
        message.ClearField(field.name)
    elif field.message_type and field.message_type.GetOptions().map_entry:
        _spoil_entry(
            value, random.choice([*sorted(value) * 20, *_TEXTS]), field.message_type.fields[1], random
        )
    elif field.is_repeated:
        if not value or random.random() < 0.2:
            value.add() if field.message_type else value.append(random.choice(_VALUES[field.cpp_type]))
        place = random.randrange(len(value))
        if random.random() < 0.2:
            del value[place:]
        else:
            _spoil_entry(value, place, field, random)
    elif field.message_type:
        spoil_fields(value, random)
    else:
        setattr(message, field.name, random.choice(_VALUES[field.cpp_type]))


def _spoil_entry(container, key, field, random):
    if field.message_type:
        spoil_fields(container[key], random)
    else:
        container[key] = random.choice(_VALUES[field.cpp_type])


def spoil_bytes(payload, random):
    """Overwrites, inserts or cuts off some bytes."""
    place, noise = random.randint(0, len(payload)), random.randbytes(random.randint(1, 4))
    return payload[:place] + random.choice(
        [noise + payload[place + len(noise) :], noise + payload[place:], b""]
    )
