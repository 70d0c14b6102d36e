import type { Cursor } from "./cursor.js";
import { h, withAttributes, type Piece } from "./dom.js";

export interface Look {
  /** The size of the skeleton. */
  size?: "short" | "medium" | "long";
  /** Turns the value into text. */
  format?: (value: unknown) => string;
}

/** Draws one value: a skeleton, then its text with a caret while it grows, and any fix made to it. */
export function field(at: Cursor, { size = "medium", format = asText }: Look = {}): Piece {
  const text = at.value !== undefined && format(at.value);
  return withAttributes(
    { "data-path": at.pointer, "data-state": stateOf(at) },
    h(`span.field.${size}`, h("span.text", text), note(at)),
  );
}

/** Draws the mark of a finished value. */
export function tick(at: Cursor): Piece {
  return at.complete ? withAttributes({ role: "img", "aria-label": "finished" }, h("span.tick.on")) : h("span.tick");
}

/** Draws what was wrong with a value, if anything was. */
export function note({ scene, pointer }: Cursor): Piece | false {
  const problem = scene.problems.get(pointer);
  if (problem === undefined && scene.invalid.has(pointer)) return h("span.note.invalid", "fails the schema");
  if (problem === undefined) return scene.fixes.has(pointer) && h("span.note.fixed", scene.fixes.get(pointer));
  if (scene.state.status === "done") return h("span.note.repaired", h("b", "Repaired: "), problem);
  return scene.running ? h("span.note.repairing", h("b", "Repairing: "), problem) : h("span.note.invalid", problem);
}

function stateOf(at: Cursor): string {
  if (at.complete) return "complete";
  if (at.value === undefined) return at.scene.running ? "awaited" : "absent";
  return at.scene.running && !at.closed ? "growing" : "unfinished";
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Turns a name such as `check_in` into words. */
export function words(name: unknown): string {
  return asText(name).replaceAll("_", " ");
}
