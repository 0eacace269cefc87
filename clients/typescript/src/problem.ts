/** How a user describes a problem. The names given here become the keys of every typed record. */

export interface Real<Name extends string = string> {
  readonly kind: "real";
  readonly name: Name;
  readonly low: number;
  readonly high: number;
}

export interface Integer<Name extends string = string> extends Omit<Real<Name>, "kind"> {
  readonly kind: "integer";
}

export interface Choice<Name extends string = string, Option extends string = string> {
  readonly kind: "choice";
  readonly name: Name;
  readonly options: readonly Option[];
}

export type Variable = Real | Integer | Choice;

export interface Objective<Name extends string = string> {
  readonly name: Name;
  readonly maximize: boolean;
}

export interface Constraint<Name extends string = string> {
  readonly name: Name;
  /** Only an equality has one. */
  readonly tolerance?: number;
}

/** What is controlled, what is wanted, what must hold, and what is only measured (the context). */
export interface Problem<
  V extends Variable = Variable,
  O extends string = string,
  C extends string = string,
  X extends string = string,
> {
  readonly variables: readonly V[];
  readonly objectives: readonly Objective<O>[];
  readonly constraints: readonly Constraint<C>[];
  readonly context: readonly X[];
}

/** The order of each list is the order of the columns in every matrix. `open` checks the problem. */
export function defineProblem<
  V extends Variable,
  O extends string,
  C extends string = never,
  X extends string = never,
>(parts: {
  variables: readonly V[];
  objectives: readonly Objective<O>[];
  constraints?: readonly Constraint<C>[];
  context?: readonly X[];
}): Problem<V, NoInfer<O>, NoInfer<C>, NoInfer<X>> {
  const { variables, objectives, constraints = [], context = [] } = parts;
  return { variables, objectives, constraints, context };
}

/** A continuous variable. Both bounds are included, and they may be equal. */
export function real<Name extends string>(name: Name, low: number, high: number): Real<Name> {
  return { kind: "real", name, low, high };
}

/** A whole-number variable. Both bounds are included, and they may be equal. */
export function integer<Name extends string>(name: Name, low: number, high: number): Integer<Name> {
  return { kind: "integer", name, low, high };
}

/** One of several labels, in no order. In a matrix its column holds the option's index. */
export function choice<Name extends string, const Option extends string>(
  name: Name,
  options: readonly Option[],
): Choice<Name, Option> {
  return { kind: "choice", name, options };
}

/** An objective for which less is better. */
export function minimize<Name extends string>(name: Name): Objective<Name> {
  return { name, maximize: false };
}

/** An objective for which more is better. */
export function maximize<Name extends string>(name: Name): Objective<Name> {
  return { name, maximize: true };
}

/** A constraint that is met when its value is at most 0. */
export function inequality<Name extends string>(name: Name): Constraint<Name> {
  return { name };
}

/** A constraint that is met when its value is within `tolerance` of 0, in the constraint's own units. */
export function equality<Name extends string>(name: Name, tolerance: number): Constraint<Name> {
  return { name, tolerance };
}

type ValueOf<V> = V extends Choice<string, infer Option> ? Option : number;
export type VariableName<P extends Problem> = P["variables"][number]["name"];
export type ObjectiveName<P extends Problem> = P["objectives"][number]["name"];
export type ConstraintName<P extends Problem> = P["constraints"][number]["name"];

/** One point by name: a number for each real or integer variable, and a label for each choice. */
export type Values<P extends Problem = Problem> = { [V in P["variables"][number] as V["name"]]: ValueOf<V> };
/** One point's objectives and constraints by name. */
export type Result<P extends Problem = Problem> = Record<ObjectiveName<P> | ConstraintName<P>, number>;
export type Context<P extends Problem = Problem> = Record<P["context"][number], number>;
export type Range = readonly [low: number, high: number];
