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

export class Transport {
  readonly #endpoint: Endpoint;
  readonly #client: grpc.Client;
  readonly #calls = new Set<grpc.ClientDuplexStream<Uint8Array, TrackResponse>>();
  #isClosed = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#client = new grpc.Client(endpoint.target, endpoint.credentials, OPTIONS);
  }

  /**
   * Each request has a Track stream to itself. Unlike a unary call, that says whether a refusal is worth
   * retrying; and unlike a kept stream, it lets the process end when there is nothing left to wait for.
   */
  async send(request: Uint8Array, seconds: number, signal?: AbortSignal): Promise<TrackResponse> {
    this.#checkWanted(signal);
    const call = this.#client.makeBidiStreamRequest(
      TRACK,
      (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
      (bytes) => fromBinary(TrackResponseSchema, bytes),
      this.#endpoint.metadata.clone(),
      { deadline: Date.now() + 1000 * seconds },
    );
    const cancel = () => call.cancel();
    signal?.addEventListener("abort", cancel);
    this.#calls.add(call);
    const response = await new Promise<TrackResponse>((resolve) => {
      call.on("data", resolve);
      call.on("error", ({ code, details }: grpc.ServiceError) => resolve(this.#failure(code, details)));
      call.on("end", () => resolve(this.#failure(OK, "the stream was closed")));
      call.end(request);
    });
    this.#calls.delete(call);
    signal?.removeEventListener("abort", cancel);
    if (response.result.case === "error") this.#checkWanted(signal);
    return response;
  }

  close(): void {
    this.#isClosed = true;
    for (const call of this.#calls) call.cancel();
    this.#client.close();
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
