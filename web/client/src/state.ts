import { Draft, type Operation } from "./draft.js";
import type { StreamError } from "./error.js";
import { child, contains, toKeys, toPointer } from "./pointer.js";
import type { DeepPartial, Path, Problem, Repair, Result } from "./types.js";

interface Progress {
  /** Lets anyone who has it follow or cancel the stream. */
  id: string | undefined;
  /** The JSON Pointer of the innermost value that is still growing. */
  open: string | null;
  /** The latest repair, if there has been one. */
  repair: Repair | undefined;
  /** The model's own text, a string for each attempt. Empty without the option `raw`. */
  raw: readonly string[];
  /** The connection broke, and is being restored. */
  reconnecting: boolean;
  /** Reports whether there is a value at the path that has stopped growing and is not under repair. */
  isComplete: (path: Path) => boolean;
}

type Outcome<Input, Output> =
  | {
      status: "idle" | "connecting" | "streaming" | "repairing" | "stopped";
      value: DeepPartial<Input> | undefined;
      result: undefined;
      error: undefined;
    }
  | { status: "done"; value: Input; result: Result<Output>; error: undefined }
  | { status: "failed"; value: DeepPartial<Input> | undefined; result: undefined; error: StreamError };

/**
 * A stream at one moment. It never changes, and shares every unchanged part of `value` with the
 * state before it, so treat it as read-only. `value` is the JSON as it arrives; `result.value` is
 * the schema's output, with its defaults and transforms.
 */
export type State<Input = unknown, Output = Input> = Readonly<Progress & Outcome<Input, Output>>;

export const idle: State = {
  status: "idle",
  value: undefined,
  result: undefined,
  error: undefined,
  id: undefined,
  open: null,
  repair: undefined,
  raw: [],
  reconnecting: false,
  isComplete: () => false,
};

/** Reports whether a state is the last of its stream. */
export function isFinal({ status }: State): boolean {
  return status === "done" || status === "failed" || status === "stopped";
}

/** Folds a stream's events into its state. */
export class Tracker {
  /** The state to come, but for `value` and `isComplete`. */
  readonly next = { ...idle, status: "connecting" } as { -readonly [K in keyof State]: State[K] };
  readonly draft = new Draft();
  #attempt = 0;
  #disputed: Problem[] = [];

  /** Takes any event but an ending. Those that it does not know have no effect. */
  apply(event: string, data: unknown): void {
    const { next } = this;
    if (next.status === "connecting") next.status = "streaming";
    next.reconnecting = false;
    switch (event) {
      case "start":
        next.id = (data as { id: string }).id;
        break;
      case "patch": {
        const { ops, open } = data as { ops: Operation[]; open: string | null };
        for (const operation of ops) this.draft.apply(operation);
        next.open = open;
        if (ops.length > 0) this.#disputed = [];
        break;
      }
      case "raw": {
        const raw = [...next.raw];
        while (raw.length < this.#attempt) raw.push("");
        raw[this.#attempt] = (raw[this.#attempt] ?? "") + (data as { text: string }).text;
        next.raw = raw;
        break;
      }
      case "repair":
        next.status = "repairing";
        next.repair = data as Repair;
        this.#attempt++;
        this.#disputed = next.repair.errors;
    }
  }

  snapshot(): State {
    const { open, error } = this.next;
    const value = this.draft.share();
    const disputed = error?.errors.length ? error.errors : this.#disputed;
    const isComplete = (path: Path) => {
      const pointer = toPointer(path);
      return (
        toKeys(path).reduce(child, value) !== undefined &&
        !(open !== null && contains(pointer, open)) &&
        !disputed.some((problem) => contains(pointer, problem.path))
      );
    };
    return { ...this.next, value, isComplete } as State;
  }

  /** Takes the proxy's verdict that the value is whole. */
  settle(): void {
    this.next.open = null;
    this.#disputed = [];
  }
}
