// Generated from the Python client by generate.py. Do not edit.

/** MOEA/D with differential evolution and Tchebycheff decomposition. */
export const moead = (options: {
  constraints?: "threshold" | "domination";
  neighbours?: number;
  neighbour_mating?: number;
  crossover_rate?: number;
  differential_weight?: number;
  replacements?: number;
  scale_objectives?: boolean;
} = {}) => ({ name: "moead", options });

/** Follows each member of the population with a linear Kalman filter. */
export const kalman = (options: {
  order?: number;
  scoring?: boolean;
  process_noise?: number;
  measurement_noise?: number;
} = {}) => ({ name: "kalman", options });

/** Keeps the population, but for a share that is drawn afresh. */
export const random = (options: {
  share?: number;
} = {}) => ({ name: "random", options });

/** Keeps the population as it is. */
export const keep = (options: Record<string, never> = {}) => ({ name: "keep", options });
