import { Draft, type Operation } from "./draft.js";
import type { StreamError } from "./error.js";
import { Faults } from "./faults.js";
import { child, contains, toKeys, toPointer } from "./pointer.js";
import type { DeepPartial, Path, Repair, Result, ValueAt } from "./types.js";

declare const complete: unique symbol;

/** Without this mark, TypeScript would take a string that is not complete for no string at all. */
type Complete<T> = T extends null ? null : T & { readonly [complete]: true };

interface Progress<Input> {
  /** Lets anyone who has it follow or cancel the stream. */
  id: string | undefined;
  /** The JSON Pointer of the innermost value that is still growing. */
  open: string | null;
  /** The JSON Pointers of the values that are known to fail the schema, or to be missing. */
  invalid: readonly string[];
  /** The latest repair, if there has been one. */
  repair: Repair | undefined;
  /** The model's own text, a string for each attempt. Empty without the option `raw`. */
  raw: readonly string[];
  /** The model's thoughts, with a blank line between attempts. Empty without the option `reasoning`. */
  reasoning: string;
  /** The connection broke, and is being restored. */
  reconnecting: boolean;
  /**
   * Reports whether there is a value at the path that has stopped growing and has its schema's type: nothing in it
   * is wrong or missing. Pass that value too, and TypeScript narrows it: `isComplete(["rows", i], row) && row.id`.
   */
  isComplete: {
    <const P extends Path>(path: P, value: unknown): value is Complete<ValueAt<Input, P>>;
    (path: Path): boolean;
  };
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
export type State<Input = unknown, Output = Input> = Readonly<Progress<Input> & Outcome<Input, Output>>;

export const idle: State = {
  status: "idle",
  value: undefined,
  result: undefined,
  error: undefined,
  id: undefined,
  open: null,
  invalid: [],
  repair: undefined,
  raw: [],
  reasoning: "",
  reconnecting: false,
  isComplete: (() => false) as unknown as State["isComplete"],
};

/** Reports whether a state is the last of its stream. */
export function isFinal({ status }: State): boolean {
  return status === "done" || status === "failed" || status === "stopped";
}

/** Folds a stream's events into its state. */
export class Tracker {
  /** The state to come, but for `value`, `invalid` and `isComplete`. */
  readonly next = { ...idle, status: "connecting" } as { -readonly [K in keyof State]: State[K] };
  readonly draft = new Draft();
  #attempt = 0;
  #reasonedIn = 0; // the attempt
  #reset = false; // the next patch is of another value
  readonly #faults = new Faults();

  /** What making the next state will cost, in array elements copied. */
  get cost(): number {
    return this.draft.cost + this.#faults.cost;
  }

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
        const { ops, open, invalid = [] } = data as { ops: Operation[]; open: string | null; invalid?: string[] };
        for (const operation of ops) this.draft.apply(operation);
        next.open = open;
        if (this.#reset) this.#faults.clear();
        else if (ops.length > 0) this.#faults.dispute([]);
        this.#faults.add(invalid);
        this.#reset = false;
        break;
      }
      case "reset":
        this.#reset = true;
        break;
      case "reasoning":
        if (next.reasoning && this.#reasonedIn !== this.#attempt) next.reasoning += "\n\n";
        next.reasoning += (data as { text: string }).text;
        this.#reasonedIn = this.#attempt;
        break;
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
        this.#faults.dispute(next.repair.errors);
    }
  }

  snapshot(): State {
    const { open, error } = this.next;
    const value = this.draft.share();
    if (error?.errors.length) this.#faults.dispute(error.errors);
    const { invalid, spoiled } = this.#faults.share();
    const isComplete = (path: Path) => {
      const pointer = toPointer(path);
      return (
        toKeys(path).reduce(child, value) !== undefined &&
        !(open !== null && contains(pointer, open)) &&
        !spoiled.has(pointer)
      );
    };
    return { ...this.next, value, invalid, isComplete } as State;
  }

  /** Takes the proxy's verdict that the value is whole. */
  settle(): void {
    this.next.open = null;
    this.#faults.clear();
  }
}
