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

/** The type of the value at a path in `T`. It is `unknown` if the path is not known when compiling. */
export type ValueAt<T, P extends Path> = P extends "" | readonly []
  ? T
  : P extends `/${infer Key}/${infer Rest}`
    ? ValueAt<Child<T, Key>, `/${Rest}`>
    : P extends `/${infer Key}`
      ? Child<T, Key>
      : P extends readonly [infer Key, ...infer Rest extends readonly (string | number)[]]
        ? ValueAt<Child<T, Key>, Rest>
        : unknown;

type Child<T, Key> = unknown extends T
  ? unknown
  : T extends object
    ? Key extends keyof T
      ? Exclude<T[Key], undefined>
      : T extends readonly (infer Element)[]
        ? Element
        : string extends Key
          ? unknown
          : never
    : never;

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
  /** At most 100 of `fix_count`. */
  fixes: { kind: string; path: string }[];
  fix_count: number;
  usage: Usage;
  /** Requests to models, retries and fallbacks included. */
  calls?: number;
  /** The model that gave the answer. */
  model?: string;
  /** With tools or a conversation: the assistant's turn. Add it to `messages` as it is. */
  message?: AssistantMessage;
}

/** One of the `messages` of a task that has a conversation. A tool's result is text, or any other JSON. */
export type Message =
  { role: "user"; content: string } | AssistantMessage | { role: "tool"; tool_call_id: string; content: unknown };

/** What the model said, and the tools that it called. */
export interface AssistantMessage {
  role: "assistant";
  content: string;
  /** The arguments are JSON text that has passed the tool's schema. */
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  /** What the model's vendor needs to see again, encrypted. */
  state?: string;
}

/** One element of the value of a request that has tools. */
export type Part<Arguments = unknown, Answer = unknown> =
  | { type: "text"; text: string }
  | { type: "tool_call"; id: string; name: string; arguments: Arguments }
  | { type: "json"; value: Answer };
