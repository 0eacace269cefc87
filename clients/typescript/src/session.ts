/** Talks to one tracker, and to no later tracker of the same name. */

import { randomUUID } from "node:crypto";

import { Outdated, secondsNow } from "./connection.js";
import type { Connection, Request, Response, Waiting } from "./connection.js";
import { NotFound } from "./errors.js";
import type { Tracker } from "./generated/dmo/v1/resources_pb.js";
import type { Header } from "./generated/dmo/v1/service_pb.js";

type Mutation = "change" | "ask" | "tell" | "report" | "updateTracker";
type Read = "getFront" | "recommend" | "listFronts" | "watchFronts";

const QUIET_SECONDS = 1;

export class Session {
  readonly #connection: Connection;
  readonly #name: string;
  readonly #uid: string;
  #revision: bigint;
  #lastAnswer = secondsNow();

  constructor(connection: Connection, tracker: Tracker) {
    this.#connection = connection;
    this.#name = tracker.name;
    this.#uid = tracker.uid;
    this.#revision = tracker.status?.revision ?? 0n;
  }

  async describe(): Promise<Tracker> {
    const tracker = (await this.#connection.exchange("getTracker", { name: this.#name })).tracker!;
    this.#saw(tracker.uid, tracker.status?.revision ?? 0n);
    return tracker;
  }

  async send<O extends Read | Mutation>(
    operation: O,
    request: Request<O>,
    waiting?: Waiting,
  ): Promise<Response<O>> {
    const named = { ...request, name: this.#name } as Request<O>;
    const response = await this.#connection.exchange(operation, named, waiting);
    const { header } = response as { header: Header };
    this.#saw(header.trackerUid, header.revision);
    return response;
  }

  /** Applies the request exactly once, or throws. */
  async mutate<O extends Mutation>(operation: O, request: Request<O>): Promise<Response<O>> {
    const requestId = randomUUID();
    const deadline = secondsNow() + this.#connection.timeout;
    // If others have moved the tracker past the retry window, a copy that got lost could not be repeated.
    if (secondsNow() - this.#lastAnswer > QUIET_SECONDS) await this.describe();
    for (;;) {
      const guard = { trackerUid: this.#uid, requestId, seenRevision: this.#revision };
      try {
        return await this.send(operation, { ...request, guard } as Request<O>);
      } catch (error) {
        if (!(error instanceof Outdated) || secondsNow() > deadline) throw error;
      }
      // Others have moved the tracker on while this handle was quiet.
      await this.describe();
    }
  }

  #saw(uid: string, revision: bigint): void {
    if (uid !== this.#uid) {
      throw new NotFound(`${this.#name} was deleted, and the name now belongs to a new tracker`);
    }
    if (revision > this.#revision) this.#revision = revision;
    this.#lastAnswer = secondsNow();
  }
}
