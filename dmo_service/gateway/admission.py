"""Turning bytes into a request, and refusing one that is past a limit before it costs an actor anything."""

from google.protobuf.message import DecodeError, Message

from dmo_client import limits
from dmo_client.errors import InvalidArgument
from dmo_client.v1 import service_pb2 as rpc

_FIELDS = rpc.TrackRequest.DESCRIPTOR.fields_by_number
_WITH_RESULTS = ("tell", "report")
# By the name of each list and map that a request can hold.
MOST_ENTRIES = {
    "variables": limits.VARIABLES,
    "objectives": limits.OBJECTIVES,
    "constraints": limits.CONSTRAINTS,
    "context": limits.CONTEXT_VALUES,
    "options": limits.CHOICE_OPTIONS,
    "bounds": limits.VARIABLES,
    "restore_bounds": limits.VARIABLES,
    "values": limits.CELLS,
    "rows": limits.ROWS,
    "weights": limits.OBJECTIVES,
    "limits": limits.OBJECTIVES,
    "near": limits.VARIABLES,
}


def read(request: rpc.TrackRequest, payload: bytes, operation: str | None = None) -> None:
    """Fills `request` from a message of the Track stream, or from that of a unary `operation`."""
    # Many small fields take far more memory than their bytes, so size is checked before parsing too.
    leading = _FIELDS.get(payload[0] >> 3) if payload else None
    message = getattr(request, operation) if operation else request
    message.SetInParent()
    _check_size(operation or (leading.name if leading else None), payload)
    try:
        message.MergeFromString(payload)
    except DecodeError as error:
        raise InvalidArgument(str(error)) from None
    if operation := request.WhichOneof("operation"):
        _check_size(operation, payload)
        _check_lengths(getattr(request, operation), "")


def _check_size(operation: str | None, payload: bytes) -> None:
    if operation not in _WITH_RESULTS and len(payload) > limits.PLAIN_REQUEST_BYTES:
        raise InvalidArgument(
            f"the request is {len(payload)} bytes; the limit for one without results is "
            f"{limits.PLAIN_REQUEST_BYTES}"
        )


def _check_lengths(message: Message, path: str) -> None:
    for field, value in message.ListFields():
        where = path + field.name
        if field.is_repeated:
            if len(value) > (most := MOST_ENTRIES[field.name]):
                raise InvalidArgument(f"{where} has {len(value)} entries; the limit is {most}")
            for place, variable in enumerate(value if field.name == "variables" else ()):
                _check_lengths(variable.choice, f"{where}[{place}].choice.")
        elif field.name == "options":
            if (size := value.ByteSize()) > limits.OPTIONS_BYTES:
                raise InvalidArgument(f"{where} is {size} bytes; the limit is {limits.OPTIONS_BYTES}")
        elif field.message_type:
            _check_lengths(value, f"{where}.")
