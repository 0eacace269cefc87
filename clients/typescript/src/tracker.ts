/** A handle on one tracker. */

import * as write from "./arguments.js";
import type { Point, Results } from "./arguments.js";
import { secondsNow, type Connection } from "./connection.js";
import { InvalidArgument } from "./errors.js";
import type * as pb from "./generated/dmo/v1/resources_pb.js";
import { LONG_POLL_SECONDS } from "./generated/limits.js";
import type { Context, ObjectiveName, Problem, Range, VariableName } from "./problem.js";
import { Batch, Front, readOutcome, readStatus, readTracker, Recommendation } from "./results.js";
import type { Outcome, Settings, Status } from "./results.js";
import { Session } from "./session.js";
import { checkedNumber, checkedText, mismatch, refuseProto } from "./wire.js";

export interface Change<P extends Problem> {
  /** Every context value that the problem declares. */
  context?: Context<P>;
  /** A range narrows the declared bounds until replaced, and `null` restores them. */
  bounds?: Partial<Record<VariableName<P>, Range | null>>;
  /** Increasing seconds, given always or never. */
  time?: number;
  /** A repeat has no second effect. It gets the same batch while its environment lasts, then an empty one. */
  eventId?: string;
}

export interface Preference<P extends Problem> {
  /** Applied to objectives scaled to the front's range. One that is left out counts 0. */
  weights?: Partial<Record<ObjectiveName<P>, number>>;
  /** The worst acceptable values. Without weights, the other objectives are optimised. */
  limits?: Partial<Record<ObjectiveName<P>, number>>;
  /** The point last applied. Among near-equal choices, those close to it are preferred. */
  near?: Recommendation<P> | Point<P>;
}

/** Whichever runs out first. No batch is begun after `seconds`. */
export type Budget = { evaluations: number; seconds?: number } | { evaluations?: number; seconds: number };
export type Evaluate<P extends Problem> = (batch: Batch<P>) => Results<P> | Promise<Results<P>>;

/** Calls may overlap, except for `run` and for `report` with its default environment. */
export class Tracker<P extends Problem = Problem> {
  readonly name: string;
  readonly uid: string;
  readonly problem: P;
  readonly settings: Settings;
  readonly #session: Session;
  #environment: number | undefined;
  // Of that environment, if a batch has told it.
  #checksum: number | undefined;
  // The batch that `run` starts with, while this handle is the one that announced the environment.
  #inHand: Batch<P> | undefined;

  /** @internal */
  constructor(connection: Connection, message: pb.Tracker) {
    const info = readTracker(message);
    refuseProto(info.problem);
    this.name = info.name;
    this.uid = info.uid;
    this.problem = info.problem as P;
    this.settings = info.settings;
    this.#environment = info.status.environment;
    this.#session = new Session(connection, message);
  }

  /** The environment of the last batch that this handle received, or else the one it was opened in. */
  get environment(): number | undefined {
    return this.#environment;
  }

  /** Starts the next environment and returns the predicted population, most useful first. */
  async change({ context, bounds, time, eventId, ...rest }: Change<P> = {}): Promise<Batch<P>> {
    write.refuseUnknown("change", rest);
    const { batch } = await this.#session.mutate("change", {
      context: write.numbers("context", context),
      ...write.bounds(bounds),
      time: time === undefined ? undefined : checkedNumber("time", time),
      eventId: checkedText("eventId", eventId ?? ""),
    });
    return (this.#inHand = this.#received(batch!));
  }

  /** A batch to evaluate now. Several evaluators may each hold one. */
  async ask(): Promise<Batch<P>> {
    return this.#received((await this.#session.mutate("ask", {})).batch!);
  }

  /**
   * Gives one result for each row of `batch`, and returns the next batch. To tell only part, pass
   * `batch.slice(0, k)` or `batch.select(rows)`. `x` gives the points really evaluated, if they were repaired.
   */
  async tell(
    batch: Batch<P>,
    results: Results<P>,
    { x, ...rest }: { x?: readonly Point<P>[] } = {},
  ): Promise<Batch<P>> {
    write.refuseUnknown("tell", rest);
    if (!(batch instanceof Batch) || batch.trackerUid !== this.uid) {
      throw new InvalidArgument(`batch: not one that tracker ${JSON.stringify(this.name)} handed out`);
    }
    // It answers a replayed event, whose conditions the caller must not apply to a newer environment.
    if (!batch.id) return batch;
    const response = await this.#session.mutate("tell", {
      batchId: BigInt(batch.id),
      batchChecksum: batch.checksum,
      ...write.results(results, this.problem, batch.length),
      x: x && write.points(x, this.problem, batch.length),
      rows: batch.rows?.slice(),
    });
    return this.#received(response.batch!);
  }

  /** Gives points evaluated on your own initiative, by default in this handle's `environment`. */
  async report(
    x: readonly Point<P>[],
    results: Results<P>,
    { environment = this.#environment ?? 0, ...rest }: { environment?: number } = {},
  ): Promise<Outcome> {
    write.refuseUnknown("report", rest);
    const { outcome } = await this.#session.mutate("report", {
      environment: write.int64("environment", environment),
      environmentChecksum: environment === this.#environment ? this.#checksum : undefined,
      x: write.points(x, this.problem),
      ...write.results(results, this.problem, x.length),
    });
    this.#environment ??= 0;
    return readOutcome(outcome);
  }

  /**
   * Spends a budget in the current environment, the predicted population first, and returns the front.
   * It stops early if the environment changes.
   */
  async run(evaluate: Evaluate<P>, budget: Budget): Promise<Front<P>> {
    let { rowsLeft, deadline } = allowance(budget);
    let batch = this.#inHand;
    const isAnnouncer = batch !== undefined;
    while (rowsLeft >= 1 && secondsNow() < deadline) {
      const part = (batch ?? (await this.ask())).slice(0, rowsLeft);
      if (!part.length) break;
      batch = await this.tell(part, await evaluate(part));
      rowsLeft -= part.length;
      if (isAnnouncer || batch.outcome === "change_detected") {
        this.#inHand = batch.outcome === "stale" ? undefined : batch;
      }
      if (batch.environment !== part.environment) break;
    }
    return this.front();
  }

  /** The best feasible points evaluated in the current environment. If empty, its `reason` says why. */
  async front(): Promise<Front<P>> {
    return new Front((await this.#session.send("getFront", {})).front!, this.problem);
  }

  /** One point to apply: by default the front's knee. */
  async recommend({ weights, limits, near, ...rest }: Preference<P> = {}): Promise<Recommendation<P>> {
    write.refuseUnknown("recommend", rest);
    const { recommendation } = await this.#session.send("recommend", {
      weights: write.numbers("weights", weights),
      limits: write.numbers("limits", limits),
      near: write.near(near, this.problem),
    });
    return new Recommendation(recommendation!, this.problem);
  }

  /** How tracking is going. */
  async status(): Promise<Status> {
    return readStatus((await this.#session.describe()).status);
  }

  /** The fronts of finished environments from `start` to before `stop`; by default all that are kept. */
  async *history({ start, stop, ...rest }: { start?: number; stop?: number } = {}): AsyncGenerator<Front<P>> {
    write.refuseUnknown("history", rest);
    const range = {
      startEnvironment: write.int64("start", start),
      stopEnvironment: write.int64("stop", stop),
    };
    let pageToken = "";
    do {
      const page = await this.#session.send("listFronts", { ...range, pageToken });
      for (const front of page.fronts) yield new Front(front, this.problem);
      pageToken = page.nextPageToken;
    } while (pageToken);
  }

  /**
   * Each environment's final front, and between those the current one as it improves. It begins at
   * environment `start`, by default the one that is current when the loop begins, carries on across
   * reconnections, and ends when `signal` is aborted. The reader sets the pace, and never holds up the tracker.
   */
  async *watch({ start, signal, ...rest }: { start?: number; signal?: AbortSignal } = {}): AsyncGenerator<
    Front<P>
  > {
    write.refuseUnknown("watch", rest);
    const request = { startEnvironment: write.int64("start", start), resumeToken: "" };
    try {
      for (;;) {
        const page = await this.#session.send("watchFronts", request, { held: LONG_POLL_SECONDS, signal });
        request.resumeToken = page.resumeToken;
        for (const front of page.fronts) {
          signal?.throwIfAborted();
          yield new Front(front, this.problem);
        }
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }

  #received(message: pb.Batch): Batch<P> {
    // The empty batch that answers a replayed event does not describe its environment in full.
    this.#checksum = message.id ? message.environment!.checksum : undefined;
    const batch = new Batch(message, this.problem, this.uid);
    this.#environment = batch.environment;
    this.#inHand = undefined;
    return batch;
  }
}

function allowance({ evaluations, seconds, ...rest }: Partial<Budget> = {}) {
  write.refuseUnknown("run", rest);
  if (evaluations === undefined && seconds === undefined) {
    throw new InvalidArgument("run needs a budget: give evaluations, seconds or both");
  }
  const amount = (field: string, value = Infinity) => {
    if (!(checkedNumber(field, value) >= 0)) throw mismatch(field, value, "0 or more");
    return value;
  };
  return {
    rowsLeft: amount("evaluations", evaluations),
    deadline: secondsNow() + amount("seconds", seconds),
  };
}
