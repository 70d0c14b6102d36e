/** A value as far as it has arrived: members may be missing, and arrays and plain strings may be short. */
export type DeepPartial<T> = T extends readonly unknown[]
  ? number extends T["length"]
    ? DeepPartial<T[number]>[]
    : { [K in keyof T]?: DeepPartial<T[K]> }
  : T extends object
    ? { [K in keyof T]?: DeepPartial<T[K]> }
    : T;

/** A JSON Pointer such as `"/steps/0"`, or its keys, such as `["steps", 0]`. */
export type Path = string | readonly (string | number)[];

/** One way in which a value fails its schema. `path` is a JSON Pointer. */
export interface Problem {
  path: string;
  message: string;
}

/** Tokens spent, over all calls. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  /** Of the input, those read from the vendor's cache. */
  cached_tokens?: number;
  /** Of the output, those spent on reasoning. */
  reasoning_tokens?: number;
  /** Some tokens were reckoned from the size of the text, because the vendor gave no count. */
  estimated?: boolean;
}

/** Why the model is being asked again. Attempts count from 1, so the first repair is attempt 2. */
export interface Repair {
  attempt: number;
  errors: Problem[];
}

/** A value that passed its schema, and what it took. */
export interface Result<T = unknown> {
  value: T;
  attempts: number;
  /** The first 100 of `fix_count`. */
  fixes: { kind: string; path: string }[];
  fix_count: number;
  usage: Usage;
  /** Requests to models, retries and fallbacks included. */
  calls?: number;
  /** The model that gave the answer. */
  model?: string;
}

/** One element of the value of a request that has tools. */
export type Part<Arguments = unknown, Answer = unknown> =
  | { type: "text"; text: string }
  | { type: "tool_call"; id: string; name: string; arguments: Arguments }
  | { type: "json"; value: Answer };
