export { toDataURL } from "./attachment.js";
export { StreamError, type Failure, type FailureCode } from "./error.js";
export type { Options, Source } from "./options.js";
export type { Schema } from "./schema.js";
export type { State } from "./state.js";
export { stream, type Stream } from "./stream.js";
export type {
  AssistantMessage,
  DeepPartial,
  Message,
  Part,
  Path,
  Problem,
  Repair,
  Result,
  Usage,
  ValueAt,
} from "./types.js";
