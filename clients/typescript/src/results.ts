/** What the service answers with. Every array is the caller's own. */

import { create, type JsonObject } from "@bufbuild/protobuf";

import { NoFeasiblePoint } from "./errors.js";
import * as pb from "./generated/dmo/v1/resources_pb.js";
import type { Context, ObjectiveName, Problem, Range, Result, Values, VariableName } from "./problem.js";
import { checkedList, mismatch, problemFromWire, readMatrix, trackerName, type Matrix } from "./wire.js";

/**
 * What became of a request. Results are used only if `accepted`: otherwise they were for an earlier
 * environment, had been received before, were for too old a batch, or revealed a change.
 */
export type Outcome = "accepted" | "stale" | "duplicate" | "expired" | "change_detected";

export const readOutcome = (outcome: pb.Outcome) => pb.Outcome[outcome].toLowerCase() as Outcome;

abstract class PointsInEnvironment<P extends Problem> {
  /** One row for each point and one column for each variable. A choice's column holds the option's index. */
  readonly x: Matrix;
  readonly context: Context<P>;
  /** The bounds in force, for every variable. */
  readonly bounds: Record<VariableName<P>, Range>;
  /** Only those that are not the declared ones. */
  readonly narrowed: Partial<Record<VariableName<P>, Range>>;
  readonly time: number | undefined;
  readonly eventId: string | undefined;
  readonly #problem: P;

  constructor(x: Matrix, environment: pb.Environment | undefined, problem: P) {
    const narrowed = new Map(Object.entries(environment?.bounds ?? {}));
    const bounds = problem.variables.map((variable) => {
      const declared = variable.kind === "choice" ? { low: 0, high: variable.options.length - 1 } : variable;
      const { low, high } = narrowed.get(variable.name) ?? declared;
      return [variable.name, [low, high]];
    });
    this.x = x;
    this.context = { ...environment?.context } as Context<P>;
    this.bounds = Object.fromEntries(bounds);
    const ranges = Array.from(narrowed, ([name, { low, high }]) => [name, [low, high]]);
    this.narrowed = Object.fromEntries(ranges);
    this.time = environment?.time;
    this.eventId = environment?.eventId || undefined;
    this.#problem = problem;
  }

  get length(): number {
    return this.x.length;
  }

  /** The points by name, with labels for choices. */
  records(): Values<P>[] {
    return valuesOf(this.x, this.#problem);
  }
}

/** Points to evaluate under this context, most useful first. */
export class Batch<P extends Problem = Problem> extends PointsInEnvironment<P> {
  readonly id: number;
  readonly environment: number;
  /** What became of the request that this batch answers. */
  readonly outcome: Outcome;
  readonly trackerUid: string;
  readonly checksum: number;
  /** Which rows of the whole batch these are; undefined for all. */
  readonly rows: readonly number[] | undefined;
  readonly #part: (rows: number[]) => Batch<P>;

  /** @internal */
  constructor(message: pb.Batch, problem: P, trackerUid: string, rows?: number[]) {
    super(readMatrix(message.x, rows), message.environment, problem);
    this.id = Number(message.id);
    this.environment = Number(message.environment!.number);
    this.outcome = readOutcome(message.outcome);
    this.trackerUid = trackerUid;
    this.checksum = message.checksum;
    this.rows = rows;
    this.#part = (chosen) => new Batch(message, problem, trackerUid, chosen);
  }

  /** Whether the results just told were for an earlier environment than this batch's. */
  get stale(): boolean {
    return this.outcome === "stale" || this.outcome === "change_detected";
  }

  /** The rows from `start` to before `end`, to tell only those. */
  slice(start?: number, end?: number): Batch<P> {
    return this.select([...this.x.keys()].slice(start, end));
  }

  /** Those rows, to tell only those. */
  select(rows: readonly number[]): Batch<P> {
    return this.#part(
      checkedList("rows", rows).map((row) => {
        if (!Number.isInteger(row) || !this.x[row]) throw mismatch("row", row, `0 to ${this.length - 1}`);
        return this.rows?.[row] ?? row;
      }),
    );
  }
}

/** The feasible, non-dominated points evaluated in one environment. */
export class Front<P extends Problem = Problem> extends PointsInEnvironment<P> {
  /** Undefined before the first change. */
  readonly environment: number | undefined;
  readonly objectives: Matrix;
  readonly constraints: Matrix;
  /** Why there are no points, if there are none. */
  readonly reason: string | undefined;
  readonly evaluations: number;
  /** Whether the environment has ended, so that this front is final. */
  readonly finished: boolean;
  readonly #problem: P;

  /** @internal */
  constructor(message: pb.Front, problem: P) {
    super(readMatrix(message.x), message.environment, problem);
    this.environment = optionalNumber(message.environment?.number);
    this.objectives = readMatrix(message.objectives);
    this.constraints = problem.constraints.length ? readMatrix(message.constraints) : this.x.map(() => []);
    this.reason = message.emptyReason || undefined;
    this.evaluations = Number(message.evaluations);
    this.finished = message.finished;
    this.#problem = problem;
  }

  /** The points by name: variables, objectives and constraints. */
  override records(): (Values<P> & Result<P>)[] {
    return super.records().map((values, row) => ({
      ...values,
      ...byName(this.#problem.objectives, this.objectives[row]!),
      ...byName(this.#problem.constraints, this.constraints[row]!),
    })) as (Values<P> & Result<P>)[];
  }
}

/** One point to apply. */
export class Recommendation<P extends Problem = Problem> {
  /** A predicted point has not been checked against constraints or limits. */
  readonly status: "evaluated" | "predicted" | "infeasible";
  readonly environment: number;
  /** Undefined unless the point has been evaluated. */
  readonly objectives: Record<ObjectiveName<P>, number> | undefined;
  /** Why there is no point, if there is none. */
  readonly reason: string | undefined;
  readonly #x: number[];
  readonly #problem: P;

  /** @internal */
  constructor(message: pb.Recommendation, problem: P) {
    this.status = pb.Recommendation_Basis[message.status].toLowerCase() as typeof this.status;
    this.environment = Number(message.environment);
    this.objectives = message.objectives.length ? byName(problem.objectives, message.objectives) : undefined;
    this.reason = message.reason || undefined;
    this.#x = message.x;
    this.#problem = problem;
  }

  /** Throws `NoFeasiblePoint` if there is no point. */
  get x(): number[] {
    if (this.status === "infeasible") throw new NoFeasiblePoint(this.reason);
    return this.#x;
  }

  /** The variables by name. Throws `NoFeasiblePoint` if there is no point. */
  get values(): Values<P> {
    return valuesOf([this.x], this.#problem)[0]!;
  }

  /** Getters are neither logged nor serialised, and a record of a recommendation needs its point. */
  toJSON() {
    const { status, environment, objectives, reason } = this;
    return {
      status,
      environment,
      values: status === "infeasible" ? undefined : this.values,
      objectives,
      reason,
    };
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return this.toJSON();
  }
}

/** How tracking is going. */
export interface Status {
  /** Undefined before the first change. */
  environment: number | undefined;
  /** How many mutations have been applied. */
  revision: number;
  /** Results received in the current environment. `failed` and `feasible` count among these. */
  evaluations: number;
  failed: number;
  feasible: number;
  /** Of `evaluations`; undefined while there are none. */
  failedShare: number | undefined;
  feasibleShare: number | undefined;
  totalEvaluations: number;
  /** What the predictor now relies on most. */
  leadingForecast: string;
  /** How far the last judged prediction was from what evaluation then found, as a share of the bounds. */
  predictionError: number | undefined;
  frontLost: boolean;
}

/** A tracker's settings, with every default resolved. They can be passed to `open` as they are. */
export interface Settings {
  optimizer: { name: string; options: JsonObject };
  predictor: { name: string; options: JsonObject };
  population: number;
  batchSize: number;
  seed: bigint;
  detectChanges: boolean;
  retention: number;
}

export interface TrackerInfo {
  name: string;
  uid: string;
  problem: Problem;
  hostedProblem: string | undefined;
  settings: Settings;
  status: Status;
}

export function readTracker(message: pb.Tracker): TrackerInfo {
  const settings = message.settings!;
  const method = ({ name, options = {} }: pb.Method) => ({ name, options });
  return {
    name: trackerName(message.name),
    uid: message.uid,
    problem: problemFromWire(message.problem!),
    hostedProblem: message.hostedProblem || undefined,
    settings: {
      optimizer: method(settings.optimizer!),
      predictor: method(settings.predictor!),
      population: settings.population!,
      batchSize: settings.batchSize!,
      seed: settings.seed!,
      detectChanges: settings.detectChanges!,
      retention: settings.retention!,
    },
    status: readStatus(message.status),
  };
}

export function readStatus(message: pb.Status = create(pb.StatusSchema)): Status {
  const evaluations = Number(message.evaluations);
  const share = (count: bigint) => (evaluations ? Number(count) / evaluations : undefined);
  return {
    environment: optionalNumber(message.environment),
    revision: Number(message.revision),
    evaluations,
    failed: Number(message.failed),
    feasible: Number(message.feasible),
    failedShare: share(message.failed),
    feasibleShare: share(message.feasible),
    totalEvaluations: Number(message.totalEvaluations),
    leadingForecast: message.leadingForecast,
    predictionError: message.predictionError,
    frontLost: message.frontLost,
  };
}

function optionalNumber(value: bigint | undefined): number | undefined {
  return value === undefined ? undefined : Number(value);
}

function byName(columns: readonly { name: string }[], row: number[]): Record<string, number> {
  return Object.fromEntries(columns.map(({ name }, column) => [name, row[column]!]));
}

function valuesOf<P extends Problem>(rows: Matrix, { variables }: P): Values<P>[] {
  // Copying an object that has all the keys is much faster than adding them one by one.
  const blank: Record<string, unknown> = Object.fromEntries(variables.map(({ name }) => [name, undefined]));
  return rows.map((row) => {
    const values = { ...blank };
    for (let column = 0; column < variables.length; column++) {
      const variable = variables[column]!;
      values[variable.name] = variable.kind === "choice" ? variable.options[row[column]!] : row[column];
    }
    return values as Values<P>;
  });
}
