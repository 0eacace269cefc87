/** Requests and retries. */

import { setTimeout as sleep } from "node:timers/promises";

import { create, toBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { status } from "@grpc/grpc-js";

import * as errors from "./errors.js";
import { TrackRequestSchema, type Error, type TrackResponse } from "./generated/dmo/v1/service_pb.js";
import { MESSAGE_BYTES } from "./generated/limits.js";
import type { Transport } from "./transport.js";

type AnyRequest = NonNullable<MessageInitShape<typeof TrackRequestSchema>["operation"]>;
export type Operation = NonNullable<AnyRequest["case"]>;
export type Request<O extends Operation> = Extract<AnyRequest, { case: O }>["value"];
export type Response<O extends Operation> = Extract<TrackResponse["result"], { case: O }>["value"];

export interface Waiting {
  /** Seconds for which the server may hold the request on purpose. */
  held?: number;
  /** Seconds after which it is not sent again; by default the timeout. */
  patience?: number;
  signal?: AbortSignal;
}

const [FIRST_PAUSE, LONGEST_PAUSE] = [0.02, 1];
// Leaves room for what the server adds to a request.
const LARGEST_REQUEST = MESSAGE_BYTES - 4096;

export const secondsNow = (): number => performance.now() / 1000;

/** The server has forgotten the revision that a guard named, and no copy of the request can have arrived. */
export class Outdated extends errors.Aborted {}

export class Connection {
  constructor(
    readonly transport: Transport,
    readonly timeout: number,
  ) {}

  /** Sends a request that is safe to repeat, until it gets an answer that is not worth retrying. */
  async exchange<O extends Operation>(
    operation: O,
    request: Request<O>,
    { held = 0, patience = this.timeout + held, signal }: Waiting = {},
  ): Promise<Response<O>> {
    const payload = serialised({ case: operation, value: request } as AnyRequest);
    const started = secondsNow();
    let mayHaveArrived = false;
    for (let pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      const left = Math.max(started + this.timeout + held - secondsNow(), 0);
      const { result } = await this.transport.send(payload, left, signal);
      if (result.case !== "error") return result.value as Response<O>;
      const error = result.value;
      if (!error.retryable) throw refusal(error, mayHaveArrived);
      mayHaveArrived ||= error.code === status.UNAVAILABLE;
      if (secondsNow() + pause - started > patience) {
        if (!mayHaveArrived) throw refusal(error, false);
        throw new errors.Unavailable(`${error.message} (gave up after ${patience} s)`);
      }
      await sleep(1000 * pause * (0.5 + Math.random() / 2));
    }
  }
}

function serialised(operation: AnyRequest): Uint8Array {
  let payload: Uint8Array;
  try {
    payload = toBinary(TrackRequestSchema, create(TrackRequestSchema, { operation }));
  } catch (cause) {
    throw new errors.InvalidArgument(`${operation.case}: ${cause}`, { cause });
  }
  if (payload.length > LARGEST_REQUEST) {
    throw new errors.InvalidArgument(
      `the request is ${payload.length} bytes, over the limit of ${LARGEST_REQUEST}`,
    );
  }
  return payload;
}

// Where two kinds share a code, the general one is meant.
const KINDS = new Map<number, typeof errors.DmoError>(
  Object.values(errors)
    .filter((kind) => Object.getPrototypeOf(kind) === errors.DmoError)
    .map((kind) => [new kind().code, kind]),
);

function refusal({ code, message }: Error, mayHaveArrived: boolean): errors.DmoError {
  if (code !== status.ABORTED) return new (KINDS.get(code) ?? errors.DmoError)(message);
  if (!mayHaveArrived) return new Outdated(message);
  return new errors.Aborted(`the request may or may not have been applied: ${message}`);
}
