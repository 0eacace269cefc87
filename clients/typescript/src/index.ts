export type { Method, Point, Results } from "./arguments.js";
export { connect, type Client, type ConnectOptions, type OpenOptions } from "./client.js";
export * from "./errors.js";
export * from "./generated/methods.js";
export * from "./problem.js";
export type { Batch, Front, Outcome, Recommendation, Settings, Status, TrackerInfo } from "./results.js";
export type { Budget, Change, Evaluate, Preference, Tracker } from "./tracker.js";
export type { Matrix } from "./wire.js";
