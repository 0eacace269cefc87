/** Writing the caller's arguments into messages. What does not fit is an error naming the argument. */

import type { JsonObject, JsonValue } from "@bufbuild/protobuf";

import { InvalidArgument } from "./errors.js";
import type { Problem, Range, Result, Values } from "./problem.js";
import { Recommendation } from "./results.js";
import { checkedList, checkedNumber, checkedText, mismatch, writeMatrix } from "./wire.js";

/** A name such as `"moead"`, or typed options such as `kalman({ order: 2 })`. */
export type Method = string | { name: string; options?: Record<string, JsonValue | undefined> };
/** One point: its values by name, or a row of `x`. */
export type Point<P extends Problem> = Values<P> | readonly number[];
/**
 * One result for each point: by name, or as a row of the objectives and then the constraints.
 * `null`, or NaN or infinity in any place, marks a failed row.
 */
export type Results<P extends Problem> = readonly (Result<P> | readonly number[] | null)[];

/** Refuses misspelt options, which would otherwise be silently ignored. */
export function refuseUnknown(call: string, rest: object): void {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw new InvalidArgument(`${call}: there is no option ${JSON.stringify(name)}`);
}

export function int32(field: string, value: number | undefined): number | undefined {
  if (value !== undefined && value !== (Number(value) | 0)) throw mismatch(field, value, "a 32-bit integer");
  return value;
}

export function int64(field: string, value: number | bigint | undefined): bigint | undefined {
  if (value === undefined) return undefined;
  const fits = typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
  if (!fits) throw mismatch(field, value, "a 64-bit integer");
  return BigInt(value);
}

export function method(field: string, given: Method | undefined) {
  if (given === undefined) return undefined;
  const { name, options = {}, ...rest } = typeof given === "string" ? { name: given } : { ...given };
  refuseUnknown(field, rest);
  return {
    name: checkedText(field, name),
    options: Object.fromEntries(entries(field, options)) as JsonObject,
  };
}

export function numbers(field: string, given: object | undefined): Record<string, number> {
  return Object.fromEntries(
    entries(field, given).map(([name, value]) => [name, checkedNumber(`${field}.${name}`, value)]),
  );
}

export function bounds(given: object | undefined) {
  const pairs = entries("bounds", given);
  const narrowed = pairs.flatMap(([name, range]) => {
    if (range === null) return [];
    const [low, high] = row(`bounds.${name}`, range as Range, 2);
    return [[name, { low, high }] as const];
  });
  return {
    bounds: Object.fromEntries(narrowed),
    restoreBounds: pairs.filter(([, range]) => range === null).map(([name]) => name),
  };
}

export function points<P extends Problem>(given: readonly Point<P>[], problem: P, count?: number) {
  const table = rows("x", given, count).map((each, index) => point(`x[${index}]`, each, problem));
  return writeMatrix(table, 0, problem.variables.length);
}

/** One row of variables; none for a recommendation that has no point. */
export function near<P extends Problem>(
  given: Point<P> | Recommendation<P> | undefined,
  problem: P,
): number[] {
  if (given instanceof Recommendation) return given.status === "infeasible" ? [] : given.x;
  return given === undefined ? [] : point("near", given, problem);
}

function point<P extends Problem>(field: string, given: Point<P>, problem: P): number[] {
  if (isRow(given)) return row(field, given, problem.variables.length);
  return problem.variables.map((variable) => {
    const value = (given as Record<string, unknown>)?.[variable.name];
    if (variable.kind !== "choice") return checkedNumber(`${field}.${variable.name}`, value);
    const index = variable.options.indexOf(value as string);
    if (index < 0) throw mismatch(`${field}.${variable.name}`, value, "one of the options");
    return index;
  });
}

export function results<P extends Problem>(given: Results<P>, problem: P, count: number) {
  const names = [...problem.objectives, ...problem.constraints].map(({ name }) => name);
  const table = rows("results", given, count).map((result, index) => {
    if (result === null) return names.map(() => NaN);
    if (isRow(result)) return row(`results[${index}]`, result, names.length);
    return names.map((name) => checkedNumber(`results[${index}].${name}`, (result as Result)?.[name]));
  });
  const columns = (start: number, stop: number) =>
    start < stop ? writeMatrix(table, start, stop) : undefined;
  const split = problem.objectives.length;
  return { objectives: columns(0, split), constraints: columns(split, names.length) };
}

function entries(field: string, given: object = {}): [string, unknown][] {
  // A Map or an array has no entries of the kind wanted, and would pass for an empty object.
  if (typeof given !== "object" || given === null || Symbol.iterator in given) {
    throw mismatch(field, given, "an object with names as keys");
  }
  return Object.entries(given).filter(([, value]) => value !== undefined);
}

function isRow(given: unknown): given is readonly number[] {
  return Array.isArray(given) || ArrayBuffer.isView(given);
}

function rows<T>(field: string, given: readonly T[], count: number | undefined): T[] {
  const list = checkedList(field, given);
  if (count !== undefined && list.length !== count) {
    throw new InvalidArgument(`${field}: expected a length of ${count}, got ${list.length}`);
  }
  return list;
}

function row(field: string, given: readonly number[], length: number): number[] {
  return rows(field, given, length).map((value) => checkedNumber(field, value));
}
