export { StreamError, type Failure, type FailureCode } from "./error.js";
export type { Options, Source } from "./options.js";
export type { Schema } from "./schema.js";
export type { State } from "./state.js";
export { stream, type Stream } from "./stream.js";
export type { DeepPartial, Part, Path, Problem, Repair, Result, Usage } from "./types.js";
