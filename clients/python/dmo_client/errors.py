"""Everything the service and the client raise on purpose."""

from enum import IntEnum
from typing import ClassVar


class Code(IntEnum):
    """The standard gRPC status codes."""

    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class DmoError(Exception):
    """The base of all errors. The message names the cause and `code` is its gRPC status."""

    code: ClassVar[Code] = Code.INTERNAL
    retryable: ClassVar[bool] = False
    """Whether the same request may succeed shortly. The client retries these by itself until its timeout."""


class InvalidArgument(DmoError, ValueError):
    """The request is wrong in itself. Nothing was changed."""

    code = Code.INVALID_ARGUMENT


class NotFound(DmoError):
    """No such tracker, or it was deleted after this handle was opened."""

    code = Code.NOT_FOUND


class AlreadyExists(DmoError):
    """A tracker of that name exists with another problem or other settings."""

    code = Code.ALREADY_EXISTS


class ResourceExhausted(DmoError):
    """A limit of the server has been reached."""

    code = Code.RESOURCE_EXHAUSTED


class Overloaded(ResourceExhausted):
    """A queue of the server is full."""

    retryable = True


class FailedPrecondition(DmoError):
    """The request makes no sense in the tracker's present state."""

    code = Code.FAILED_PRECONDITION


class NoFeasiblePoint(FailedPrecondition):
    """There is no point that is safe to apply."""


class Aborted(DmoError):
    """The request is too old for the server to tell whether it has already been applied."""

    code = Code.ABORTED


class OutOfRange(DmoError):
    """That part of the history is past the tracker's retention."""

    code = Code.OUT_OF_RANGE


class Unavailable(DmoError):
    """The server, or its store, could not be reached in time."""

    code = Code.UNAVAILABLE
    retryable = True


class DataLoss(DmoError):
    """The tracker's stored state is damaged."""

    code = Code.DATA_LOSS


class Unauthenticated(DmoError):
    """The token is missing or wrong, or the server's certificate is not trusted."""

    code = Code.UNAUTHENTICATED


_BY_CODE: dict[int, type[DmoError]] = {kind.code: kind for kind in DmoError.__subclasses__()}


def error_for(code: int, message: str) -> DmoError:
    """The exception that stands for a status received from the server."""
    return _BY_CODE.get(code, DmoError)(message)
