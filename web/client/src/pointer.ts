import type { Path } from "./types.js";

/** Returns the keys of a path (RFC 6901). */
export function toKeys(path: Path): string[] {
  if (typeof path !== "string") return path.map(String);
  const [before, ...keys] = path.split("/");
  if (before) throw new TypeError(`a JSON Pointer starts with "/": ${path}`);
  return path.includes("~") ? keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~")) : keys;
}

/** Returns a path as a JSON Pointer. */
export function toPointer(path: Path): string {
  if (typeof path === "string") return path;
  return path.map((key) => "/" + String(key).replaceAll("~", "~0").replaceAll("/", "~1")).join("");
}

/** Reports whether the pointer `inner` is `outer` or lies beneath it. */
export function contains(outer: string, inner: string): boolean {
  return inner === outer || inner.startsWith(outer + "/");
}

/** Returns the pointers, and those of all the values that contain them. */
export function withAncestors(pointers: readonly string[]): Set<string> {
  const all = new Set<string>();
  for (let pointer of pointers) {
    for (; !all.has(pointer); pointer = pointer.slice(0, Math.max(pointer.lastIndexOf("/"), 0))) all.add(pointer);
  }
  return all;
}

/** Returns a member or element of a JSON value. Nothing inherited counts, nor an array's `length`. */
export function child(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value[Number(key)];
  if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
  return (value as Record<string, unknown>)[key];
}
