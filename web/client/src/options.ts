import { refuseBigIntegers, type BigNumber } from "./json.js";
import type { Schema } from "./schema.js";

/** What to stream: a task with its inputs, a request in the upstream's dialect, or a stream that already runs. */
export type Source = { task: string; input?: unknown } | { request: unknown } | { id: string };

/** Returns the source alone. An id comes first, so `{ task, id: saved }` starts a stream only if none was saved. */
export function sourceOf(options: { id?: string | null; task?: string; input?: unknown; request?: unknown }): Source {
  const { id, task, input = {}, request = {} } = options;
  if (typeof id === "string") return { id };
  return task === undefined ? { request } : { task, input };
}

/** Where the proxy is, and how to read from it. */
export interface Options<Input = unknown, Output = Input> {
  /** The proxy's base URL. By default, the page's origin. */
  url?: string | URL;
  /** Gives the types, and checks the final value. It is not sent: the task or the request holds the model's schema. */
  schema?: Schema<Input, Output>;
  /** By default `fetch`. Streams over `websocket` share one socket for each URL. */
  transport?: "fetch" | "websocket";
  /** Sent with each HTTP request. A WebSocket takes none, so with headers its streams are started over HTTP. */
  headers?: Record<string, string>;
  /** Aborting it calls `stop`. */
  signal?: AbortSignal;
  /**
   * Gets the text of each number that JavaScript would change, and returns what stands for it: `String` keeps
   * the digits. By default a long fraction is rounded, and a number beyond 2^53 fails with `big_number`.
   */
  bigNumber?: BigNumber;

  /** The most answers to ask for, the first included. */
  attempts?: number;
  /** Cancel an answer at its first certain violation, and repair from there. */
  failFast?: boolean;
  /** Take only valid JSON, as it is written: no mending and no coercion. */
  strict?: boolean;
  /** Set it to false to leave the schema's formats unchecked. Not for tasks, which decide that themselves. */
  formats?: boolean;
  /** Fill `raw` with the model's own text. */
  raw?: boolean;
  /** Fill `reasoning` with the model's thoughts. A task must allow it. */
  reasoning?: boolean;
  /** The name of a configured upstream. */
  upstream?: string;

  /** How many reconnections in a row may bring nothing new. By default 10, which take about 20 s. */
  retries?: number;
  /** Milliseconds without even a heartbeat after which a connection counts as broken. By default 45,000. */
  silence?: number;
  /** Used in place of the global. */
  fetch?: (url: URL, init: RequestInit) => Promise<Response>;
  /** Used in place of the global, which Node lacks before version 22. */
  WebSocket?: new (url: string) => WebSocket;
}

/** The options with their defaults filled in. */
export type Settings = Options & Required<Pick<Options, "retries" | "silence" | "fetch" | "bigNumber">>;

export function withDefaults(options: Options): Settings {
  const { retries = 10, silence = 45_000, fetch: send = fetch, bigNumber = refuseBigIntegers } = options;
  // A browser's fetch throws when it is called as the method of another object.
  return { ...options, retries, silence, bigNumber, fetch: (url, init) => send(url, init) };
}

/** Returns the settings that the proxy takes when a stream starts, under its names for them. */
export function startOptions({ attempts, failFast, strict, formats, raw, reasoning, upstream }: Options) {
  return { attempts, fail_fast: failFast, strict, formats, raw, reasoning, upstream };
}

/** Returns the URL of an endpoint, such as `streams`. */
export function endpoint({ url = "" }: Options, path: string): URL {
  const page = typeof location === "undefined" ? undefined : location.href;
  return new URL(`${String(url).replace(/\/$/, "")}/v1/${path}`, page);
}
