/** Conversions between the vocabulary and protobuf messages. */

import { inspect } from "node:util";

import type { MessageInitShape } from "@bufbuild/protobuf";

import { InvalidArgument } from "./errors.js";
import type * as pb from "./generated/dmo/v1/resources_pb.js";
import { choice, equality, inequality, integer, real, type Problem, type Variable } from "./problem.js";

/** One row for each point. */
export type Matrix = number[][];

const COLLECTION = "trackers/";

export const resourceName = (name: string): string => COLLECTION + checkedText("name", name);
export const trackerName = (resource: string): string => resource.slice(COLLECTION.length);

// Protobuf would turn a missing number into NaN or 0 without a word, and plain JavaScript has no types.
export function checkedNumber(field: string, value: unknown): number {
  if (typeof value !== "number") throw mismatch(field, value, "a number");
  return value;
}

export function checkedText(field: string, value: unknown): string {
  if (typeof value !== "string") throw mismatch(field, value, "a string");
  return value;
}

export function checkedList<T>(field: string, value: readonly T[]): T[] {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) throw mismatch(field, value, "an array");
  return Array.from(value);
}

export function mismatch(field: string, value: unknown, expected: string): InvalidArgument {
  return new InvalidArgument(`${field} = ${inspect(value).slice(0, 100)}: expected ${expected}`);
}

/** Protobuf's maps are plain objects here, which would drop that name's context value or bounds unnoticed. */
export function refuseProto({ variables, context }: Problem): void {
  if (context.includes("__proto__") || variables.some(({ name }) => name === "__proto__")) {
    throw new InvalidArgument('problem: JavaScript cannot use "__proto__" as a variable or context name');
  }
}

// A matrix's `values` are little-endian doubles, row after row: see generate.py.
const DOUBLE_BYTES = 8;
const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** All of its rows, or only those given. */
export function readMatrix(message: pb.Matrix | undefined, rows?: readonly number[]): Matrix {
  if (!message?.columns) return [];
  const { values, columns } = message;
  const view = viewOf(values);
  const readRow = (row: number) => {
    const numbers = new Array<number>(columns);
    for (let column = 0; column < columns; column++) {
      numbers[column] = view.getFloat64(DOUBLE_BYTES * (row * columns + column), true);
    }
    return numbers;
  };
  const length = values.length / (DOUBLE_BYTES * columns);
  return rows?.map(readRow) ?? Array.from({ length }, (_, row) => readRow(row));
}

/** The columns from `start` to before `stop`. */
export function writeMatrix(rows: Matrix, start: number, stop: number) {
  const values = new Uint8Array(DOUBLE_BYTES * rows.length * (stop - start));
  const view = viewOf(values);
  let offset = 0;
  for (const row of rows) {
    for (let column = start; column < stop; column++, offset += DOUBLE_BYTES) {
      view.setFloat64(offset, row[column]!, true);
    }
  }
  return { values, columns: stop - start };
}

export function problemToWire(problem: Problem): MessageInitShape<typeof pb.ProblemSchema> {
  const message = {
    variables: checkedList("problem.variables", problem?.variables).map(variableToWire),
    objectives: checkedList("problem.objectives", problem.objectives).map(({ name, maximize }) => ({
      name: checkedText("name of an objective", name),
      maximize,
    })),
    constraints: checkedList("problem.constraints", problem.constraints).map((rule) => ({
      name: checkedText("name of a constraint", rule.name),
      equalityTolerance:
        "tolerance" in rule ? checkedNumber(`tolerance of ${rule.name}`, rule.tolerance) : undefined,
    })),
    context: checkedList("problem.context", problem.context).map((name) => checkedText("context", name)),
  };
  refuseProto(problem);
  return message;
}

export function problemFromWire(message: pb.Problem): Problem {
  return {
    variables: message.variables.map(variableFromWire),
    objectives: message.objectives.map(({ name, maximize }) => ({ name, maximize })),
    constraints: message.constraints.map(({ name, equalityTolerance }) =>
      equalityTolerance === undefined ? inequality(name) : equality(name, equalityTolerance),
    ),
    context: message.context,
  };
}

function variableToWire(variable: Variable): MessageInitShape<typeof pb.VariableSchema> {
  const name = checkedText("name of a variable", variable.name);
  if (variable.kind === "choice") {
    const field = `options of ${name}`;
    const options = checkedList(field, variable.options).map((option) => checkedText(field, option));
    return { name, kind: { case: "choice", value: { options } } };
  }
  const low = checkedNumber(`low of ${name}`, variable.low);
  const high = checkedNumber(`high of ${name}`, variable.high);
  return { name, kind: { case: variable.kind, value: { low, high } } };
}

function variableFromWire({ name, kind }: pb.Variable): Variable {
  if (kind.case === "choice") return choice(name, kind.value.options);
  return (kind.case === "integer" ? integer : real)(name, kind.value!.low, kind.value!.high);
}
