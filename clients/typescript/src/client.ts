/** Opens and manages trackers. */

import * as write from "./arguments.js";
import type { Method } from "./arguments.js";
import { Connection } from "./connection.js";
import { Endpoint, type Tls } from "./endpoint.js";
import { DataLoss } from "./errors.js";
import type * as pb from "./generated/dmo/v1/resources_pb.js";
import type { Problem } from "./problem.js";
import { readTracker, type TrackerInfo } from "./results.js";
import { Session } from "./session.js";
import { Tracker } from "./tracker.js";
import { Transport } from "./transport.js";
import { checkedNumber, mismatch, problemToWire, resourceName } from "./wire.js";

// A wrong address should show soon, but a server that is just starting needs a moment.
const FIRST_CONTACT_SECONDS = 5;

export interface ConnectOptions {
  /** Seconds for which each call reconnects and retries by itself. Default 60. */
  timeout?: number;
  /** The server's token. Beyond loopback it is only sent over TLS. */
  token?: string;
  /** Default false. */
  tls?: Tls;
}

/** On resuming, an omitted setting means the stored one, and one that differs throws `AlreadyExists`. */
export interface OpenOptions {
  /** Default `"auto"`. */
  optimizer?: Method;
  /** Default `"auto"`. */
  predictor?: Method;
  /** Default 100. */
  population?: number;
  /** Default: the population. */
  batchSize?: number;
  /** Default: drawn at random. */
  seed?: number | bigint;
  /** Whether sentinels lead each batch, to find changes that nobody announces. Default false. */
  detectChanges?: boolean;
  /** How many finished environments the history keeps. Default 10,000. */
  retention?: number;
}

/** A client of the server at "host:port". Throws `Unavailable` if none answers within five seconds. */
export async function connect(
  target = "localhost:50051",
  { timeout = 60, token, tls = false, ...rest }: ConnectOptions = {},
): Promise<Client> {
  write.refuseUnknown("connect", rest);
  if (!(checkedNumber("timeout", timeout) > 0 && timeout <= 1e9)) {
    throw mismatch("timeout", timeout, "a positive number of seconds");
  }
  const connection = new Connection(new Transport(new Endpoint(target, token, tls)), timeout);
  try {
    await connection.exchange(
      "listTrackers",
      { pageSize: 1 },
      { patience: Math.min(timeout, FIRST_CONTACT_SECONDS) },
    );
  } catch (error) {
    connection.transport.close();
    throw error;
  }
  return new Client(connection);
}

export class Client {
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Creates a tracker, or resumes it. `problem` may be the name of one that the server hosts. */
  async open<P extends Problem = Problem>(
    name: string,
    problem: P | string,
    options: OpenOptions = {},
  ): Promise<Tracker<P>> {
    const { optimizer, predictor, population, batchSize, seed, detectChanges, retention, ...rest } = options;
    write.refuseUnknown("open", rest);
    const settings = {
      optimizer: write.method("optimizer", optimizer),
      predictor: write.method("predictor", predictor),
      population: write.int32("population", population),
      batchSize: write.int32("batchSize", batchSize),
      seed: write.int64("seed", seed),
      detectChanges,
      retention: write.int32("retention", retention),
    };
    const definition =
      typeof problem === "string" ? { hostedProblem: problem } : { problem: problemToWire(problem) };
    const { tracker } = await this.#connection.exchange("openTracker", {
      tracker: { name: resourceName(name), settings, ...definition },
    });
    return new Tracker(this.#connection, tracker!);
  }

  /** Attaches to a tracker without restating its problem. `P` is taken on trust. */
  async get<P extends Problem = Problem>(name: string): Promise<Tracker<P>> {
    return new Tracker(this.#connection, await this.#describe(name));
  }

  /** Every tracker, in order of name. A damaged one is left out, with a process warning. */
  async list(): Promise<TrackerInfo[]> {
    const trackers: TrackerInfo[] = [];
    let pageToken = "";
    do {
      const page = await this.#connection.exchange("listTrackers", { pageToken });
      trackers.push(...page.trackers.map(readTracker));
      for (const name of page.damaged) {
        process.emitWarning(`${name} is damaged, and is left out of the list`, "DmoWarning");
      }
      pageToken = page.nextPageToken;
    } while (pageToken);
    return trackers;
  }

  /** Sets how many finished environments are kept. Lowering it drops the older ones. */
  async update(name: string, { retention, ...rest }: { retention: number }): Promise<TrackerInfo> {
    write.refuseUnknown("update", rest);
    const session = new Session(this.#connection, await this.#describe(name));
    await session.mutate("updateTracker", { retention: write.int32("retention", retention) });
    return readTracker(await session.describe());
  }

  /** Deletes a tracker with its history, even a damaged one. */
  async delete(name: string): Promise<void> {
    // With the uid, a retry cannot delete a new tracker that has taken the name meanwhile.
    const tracker = await this.#describe(name).catch((error) => {
      if (!(error instanceof DataLoss)) throw error;
    });
    await this.#connection.exchange("deleteTracker", { name: resourceName(name), trackerUid: tracker?.uid });
  }

  /** Calls that are still waiting throw `FailedPrecondition`. An idle client keeps no process alive. */
  close(): void {
    this.#connection.transport.close();
  }

  async #describe(name: string): Promise<pb.Tracker> {
    return (await this.#connection.exchange("getTracker", { name: resourceName(name) })).tracker!;
  }
}
