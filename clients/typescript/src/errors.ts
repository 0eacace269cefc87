/** Everything the service and the client throw on purpose. */

import { status } from "@grpc/grpc-js";

/** The base of all errors. The message names the cause and `code` is its gRPC status. */
export class DmoError extends Error {
  override readonly name: string = this.constructor.name;
  readonly code: status = status.INTERNAL;
}

/** The request is wrong in itself. Nothing was changed. */
export class InvalidArgument extends DmoError {
  override readonly code = status.INVALID_ARGUMENT;
}

/** No such tracker, or it was deleted after this handle was opened. */
export class NotFound extends DmoError {
  override readonly code = status.NOT_FOUND;
}

/** A tracker of that name exists with another problem or other settings. */
export class AlreadyExists extends DmoError {
  override readonly code = status.ALREADY_EXISTS;
}

/** A limit of the server has been reached. */
export class ResourceExhausted extends DmoError {
  override readonly code = status.RESOURCE_EXHAUSTED;
}

/** The request makes no sense in the tracker's present state. */
export class FailedPrecondition extends DmoError {
  override readonly code = status.FAILED_PRECONDITION;
}

/** There is no point that is safe to apply. */
export class NoFeasiblePoint extends FailedPrecondition {}

/** The request is too old for the server to tell whether it has already been applied. */
export class Aborted extends DmoError {
  override readonly code = status.ABORTED;
}

/** That part of the history is past the tracker's retention. */
export class OutOfRange extends DmoError {
  override readonly code = status.OUT_OF_RANGE;
}

/** The server, or its store, could not be reached in time. */
export class Unavailable extends DmoError {
  override readonly code = status.UNAVAILABLE;
}

/** The tracker's stored state is damaged. */
export class DataLoss extends DmoError {
  override readonly code = status.DATA_LOSS;
}

/** The token is missing or wrong, or the server's certificate is not trusted. */
export class Unauthenticated extends DmoError {
  override readonly code = status.UNAUTHENTICATED;
}
