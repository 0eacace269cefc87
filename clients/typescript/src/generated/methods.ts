// Generated from the Python client by generate.py. Do not edit.

/** Learns a model of the problem from its results, and races several forecasts after each change. */
export const auto = (options: Record<string, never> = {}) => ({ name: "auto", options });

/** MOEA/D with differential evolution and Tchebycheff decomposition. */
export const moead = (options: {
  constraints?: "threshold" | "domination";
  neighbours?: number;
  neighbour_mating?: number;
  crossover_rate?: number;
  differential_weight?: number;
  replacements?: number;
  scale_objectives?: boolean;
  reset_ideal?: boolean;
} = {}) => ({ name: "moead", options });

/** NSGA-II with simulated binary crossover and polynomial mutation. */
export const nsga2 = (options: {
  constraints?: "threshold" | "domination";
  crossover_rate?: number;
  crossover_index?: number;
  mutation_rate?: number | null;
} = {}) => ({ name: "nsga2", options });

/** A particle swarm led by a repository of non-dominated points. */
export const mopso = (options: {
  constraints?: "threshold" | "domination";
  inertia?: number;
  divisions?: number | null;
  mutation_rate?: number;
  mutation_cycle?: number;
} = {}) => ({ name: "mopso", options });

/** Samples from a piecewise linear model of the Pareto set. */
export const rmmeda = (options: {
  constraints?: "threshold" | "domination";
  clusters?: number;
  extension?: number;
  mutated_share?: number;
} = {}) => ({ name: "rmmeda", options });

/** Follows each member of the population with a linear Kalman filter. */
export const kalman = (options: {
  order?: number;
  scoring?: boolean;
  redrawn_share?: number;
  process_noise?: number;
  measurement_noise?: number;
} = {}) => ({ name: "kalman", options });

/** Follows each member of the population with nu-support vector regression. */
export const svr = (options: {
  window?: number;
  nu?: number;
  c?: Array<number>;
  gamma?: Array<number>;
  time_span?: number;
  boundary?: "deflect" | "clamp";
} = {}) => ({ name: "svr", options });

/** Keeps the random points that an incremental support vector machine takes for Pareto-optimal. */
export const isvm = (options: {
  window?: number;
  c?: number;
  gamma?: number | null;
  candidates?: number;
} = {}) => ({ name: "isvm", options });

/** Forecasts the population's centre by autoregression, and carries its shape along. */
export const pps = (options: {
  order?: number;
  window?: number;
} = {}) => ({ name: "pps", options });

/** Keeps the population, but for a share that is heavily mutated. */
export const hypermutation = (options: {
  share?: number;
  mutation_rate?: number;
} = {}) => ({ name: "hypermutation", options });

/** Keeps the population, but for a share that is drawn afresh. */
export const random = (options: {
  share?: number;
} = {}) => ({ name: "random", options });

/** Keeps the population as it is. */
export const keep = (options: Record<string, never> = {}) => ({ name: "keep", options });
