import type { Problem, Usage } from "./types.js";

/** The cause of a failure. The last four arise in the client; the rest are the proxy's. */
export type FailureCode =
  | "invalid"
  | "malformed"
  | "no_json"
  | "truncated"
  | "refused"
  | "upstream"
  | "timeout"
  | "too_large"
  | "cancelled"
  | "lost"
  | "rejected" // the request was refused, and no model was called
  | "network" // the proxy was out of reach, or the connection broke and could not be resumed
  | "big_number" // the value has a number that JavaScript would change; see the option bigNumber
  | "protocol"; // what arrived was not a stream of patches

/** What is known of a failure. */
export interface Failure {
  readonly code: FailureCode;
  readonly message: string;
  /** How the last answer failed the schema. */
  readonly errors?: Problem[];
  /** The proxy's best partial. It may break the schema. */
  readonly partial?: unknown;
  readonly attempts?: number;
  readonly usage?: Usage;
  readonly calls?: number;
  /** The last model that was asked. */
  readonly model?: string;
  /** The upstream's error, for a reader with the proxy's key. `retry_after` is in seconds. */
  readonly upstream?: { status?: number; code?: string; retry_after?: number };
  /** A lesser value that the task's last resort supplied. */
  readonly fallback?: { source: string; value?: unknown };
  /** With `rejected`: the proxy's own code, such as `unauthorized` or `not_found`. */
  readonly reason?: string;
  /** With `rejected`: the HTTP status, unless the refusal came over a WebSocket. */
  readonly status?: number;
  /** With `rejected`: the seconds after which the proxy may accept, if it is only busy. */
  readonly retry_after?: number;
}

/** The ending of a stream without a valid value. */
export class StreamError extends Error implements Failure {
  override readonly name = "StreamError";
  declare readonly code: FailureCode;
  readonly errors: Problem[] = [];
  declare readonly partial?: unknown;
  declare readonly attempts?: number;
  declare readonly usage?: Usage;
  declare readonly calls?: number;
  declare readonly model?: string;
  declare readonly upstream?: Failure["upstream"];
  declare readonly fallback?: Failure["fallback"];
  declare readonly reason?: string;
  declare readonly status?: number;
  declare readonly retry_after?: number;

  constructor({ message, ...details }: Failure, options?: ErrorOptions) {
    super(message, options);
    Object.assign(this, details);
  }
}

/** Returns a thrown value as a StreamError, of the given code unless it is one already. */
export function asStreamError(cause: unknown, code: FailureCode): StreamError {
  if (cause instanceof StreamError) return cause;
  return new StreamError({ code, message: cause instanceof Error ? cause.message : String(cause) }, { cause });
}

/** Returns the error for a refusal, given what the proxy said. */
export function rejection(
  refusal: { code?: string; message?: string; retry_after?: number },
  status?: number,
): StreamError {
  const { code: reason, message = `HTTP status ${status}`, retry_after } = refusal;
  return new StreamError({ code: "rejected", message, reason, status, retry_after });
}
