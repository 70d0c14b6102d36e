import { child, toKeys } from "./pointer.js";

/** RFC 6902 `add`, `replace` or `remove`, or an `append` to a string. */
export interface Operation {
  op: "add" | "replace" | "remove" | "append";
  path: string;
  value?: unknown;
}

type Container = unknown[] | Record<string, unknown>;

/** Engines copy a member of a large object about this much more slowly than an element of an array. */
const memberCost = 25;

/**
 * A JSON value under patching. What `share` has returned never changes: the first operation
 * after it copies the containers on its path, and later ones change those copies in place.
 */
export class Draft {
  /** The copying done since the last `share`, in array elements. */
  cost = 0;
  #root: unknown;
  #owned = new Set<unknown>();

  share(): unknown {
    this.#owned = new Set();
    this.cost = 0;
    return this.#root;
  }

  /** Throws if the operation does not fit the value. */
  apply(operation: Operation): void {
    const keys = toKeys(operation.path);
    const last = keys.pop();
    if (last === undefined) {
      this.#root = changed(this.#root, operation);
      return;
    }
    let parent = this.#own(this.#root, operation);
    this.#root = parent;
    for (const key of keys) {
      const next = this.#own(child(parent, key), operation);
      put(parent, key, next);
      parent = next;
    }
    edit(parent, last, operation);
  }

  #own(value: unknown, operation: Operation): Container {
    if (this.#owned.has(value)) return value as Container;
    if (typeof value !== "object" || value === null) throw misfit(operation);
    let copy: Container = {};
    if (Array.isArray(value)) {
      copy = value.slice();
      this.cost += value.length;
    } else {
      // On a wide object, this takes half the time of spreading it and counting its keys.
      const keys = Object.keys(value);
      for (const key of keys) put(copy, key, (value as Record<string, unknown>)[key]);
      this.cost += keys.length * memberCost;
    }
    this.#owned.add(copy);
    return copy;
  }
}

function edit(parent: Container, key: string, operation: Operation): void {
  const value = changed(child(parent, key), operation);
  if (Array.isArray(parent) && operation.op === "add") {
    const index = key === "-" ? parent.length : Number(key);
    if (!(index >= 0 && index <= parent.length)) throw misfit(operation);
    parent.splice(index, 0, value);
  } else if (operation.op !== "remove") {
    put(parent, key, value);
  } else if (Array.isArray(parent)) {
    parent.splice(Number(key), 1);
  } else {
    Reflect.deleteProperty(parent, key);
  }
}

/** Returns what an operation makes of the value at its path. */
function changed(old: unknown, operation: Operation): unknown {
  const { op, value } = operation;
  if (op === "append" && typeof old === "string") return old + (value as string);
  if (op === "add" || ((op === "replace" || op === "remove") && old !== undefined)) return value;
  throw misfit(operation);
}

function put(parent: Container, key: string, value: unknown): void {
  if (key === "__proto__") {
    // Assigning would set the prototype.
    Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
  } else {
    (parent as Record<string, unknown>)[key] = value;
  }
}

function misfit({ op, path }: Operation): Error {
  return new Error(`cannot ${op} at "${path}"`);
}
