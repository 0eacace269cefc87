/** The connection. A broken one is an error response like any other. */

import { create, fromBinary } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";

import type { Endpoint } from "./endpoint.js";
import { FailedPrecondition } from "./errors.js";
import { TrackerService, TrackResponseSchema, type TrackResponse } from "./generated/dmo/v1/service_pb.js";
import { MESSAGE_BYTES } from "./generated/limits.js";

const TRACK = `/${TrackerService.typeName}/Track`;
const OPTIONS: grpc.ChannelOptions = {
  "grpc.max_receive_message_length": MESSAGE_BYTES,
  // Pings reveal a server that has vanished.
  "grpc.keepalive_time_ms": 20_000,
  "grpc.keepalive_timeout_ms": 20_000,
  // gRPC's own backoff grows to two minutes, long after a restarted server is back.
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1_000,
  // A plant's web proxy is no way to its own services.
  "grpc.enable_http_proxy": 0,
};

// How a stream ends when the server stops or the connection breaks.
const { OK, CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, INTERNAL, UNAVAILABLE, UNAUTHENTICATED } = grpc.status;
const BROKEN = [OK, CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, INTERNAL, UNAVAILABLE];
// gRPC has no status for a certificate that it rejects, only Node's words in the details.
const REJECTED_CERTIFICATE = /certificate/i;

// Opening a stream costs more than a small request, but an open one keeps the process alive.
const IDLE_MS = 100;
// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** It carries one request at a time, so that a slow one holds up no other. */
interface Stream {
  call: grpc.ClientDuplexStream<Uint8Array, TrackResponse>;
  answer?: (response: TrackResponse) => void;
  /** The request's deadline, or else the end of idling. */
  timer?: NodeJS.Timeout;
}

export class Transport {
  readonly #endpoint: Endpoint;
  readonly #client: grpc.Client;
  readonly #streams = new Set<Stream>();
  readonly #idle = new Set<Stream>();
  #isClosed = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#client = new grpc.Client(endpoint.target, endpoint.credentials, OPTIONS);
  }

  /** It goes on a Track stream, which unlike a unary call says whether a refusal is worth retrying. */
  async send(request: Uint8Array, seconds: number, signal?: AbortSignal): Promise<TrackResponse> {
    this.#checkWanted(signal);
    const stream = this.#takeIdle() ?? this.#open();
    const cancel = (why: string) => {
      this.#end(stream, DEADLINE_EXCEEDED, why);
      stream.call.cancel();
    };
    const abort = () => cancel("aborted");
    signal?.addEventListener("abort", abort);
    stream.timer = setTimeout(cancel, Math.min(1000 * seconds, LONGEST_TIMER_MS), "the deadline has passed");
    const response = await new Promise<TrackResponse>((resolve) => {
      stream.answer = resolve;
      stream.call.write(request);
    });
    clearTimeout(stream.timer);
    signal?.removeEventListener("abort", abort);
    if (this.#streams.has(stream)) this.#keepIdle(stream);
    if (response.result.case === "error") this.#checkWanted(signal);
    return response;
  }

  close(): void {
    this.#isClosed = true;
    for (const { call } of this.#streams) call.cancel();
    this.#client.close();
  }

  #open(): Stream {
    const call = this.#client.makeBidiStreamRequest(
      TRACK,
      (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
      (bytes) => fromBinary(TrackResponseSchema, bytes),
      this.#endpoint.metadata.clone(),
    );
    const stream: Stream = { call };
    call.on("data", (response: TrackResponse) => stream.answer?.(response));
    call.on("error", ({ code, details }: grpc.ServiceError) => this.#end(stream, code, details));
    call.on("end", () => this.#end(stream, OK, "the stream was closed"));
    this.#streams.add(stream);
    return stream;
  }

  #takeIdle(): Stream | undefined {
    const [stream] = this.#idle;
    if (stream) {
      this.#idle.delete(stream);
      clearTimeout(stream.timer);
    }
    return stream;
  }

  #keepIdle(stream: Stream): void {
    this.#idle.add(stream);
    stream.timer = setTimeout(() => {
      this.#idle.delete(stream);
      // Not `end`, which would wait for a server that may have gone silent.
      stream.call.cancel();
    }, IDLE_MS);
  }

  #end(stream: Stream, code: grpc.status, details: string): void {
    this.#streams.delete(stream);
    this.#idle.delete(stream);
    stream.answer?.(this.#failure(code, details));
  }

  #checkWanted(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    if (this.#isClosed) throw new FailedPrecondition("the client is closed");
  }

  #failure(code: grpc.status, details: string): TrackResponse {
    const { target } = this.#endpoint;
    let value = { code, message: `${target}: ${details}`, retryable: false };
    if (REJECTED_CERTIFICATE.test(details.replaceAll(target, ""))) {
      const message = `the certificate of ${target} is not trusted for that name: ${details}`;
      value = { code: UNAUTHENTICATED, message, retryable: false };
    } else if (BROKEN.includes(code)) {
      value = {
        code: UNAVAILABLE,
        message: `no answer from a dmo server at ${target}: ${details}`,
        retryable: true,
      };
    }
    return create(TrackResponseSchema, { result: { case: "error", value } });
  }
}
