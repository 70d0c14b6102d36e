import { child } from "../../client/src/pointer.js";
import type { Cursor } from "./cursor.js";
import { h, type Piece } from "./dom.js";
import { field, note, tick } from "./field.js";
import { isContainer } from "./json.js";

/** Anything deeper is shown as JSON. */
const maxDepth = 8;

/** Draws any value. Its JSON Schema, if it has one, supplies the skeletons. */
export function generic(at: Cursor, schema: unknown, depth = 0): Piece {
  if (depth >= maxDepth || !isNested(at.value, schema)) return leaf(at);
  const isList = at.value === undefined ? child(schema, "items") !== undefined : Array.isArray(at.value);
  const content = isList ? list(at, child(schema, "items"), depth) : members(at, schema, depth);
  return h("div", at.closed && content.children.length === 0 ? h("code", isList ? "[]" : "{}") : content, note(at));
}

/** Draws a value so that its type shows: only a string has quotes. */
function leaf(at: Cursor): Piece {
  if (typeof at.value !== "string") return h("div.leaf.literal", field(at), tick(at));
  const text = `"${at.value}${at.closed ? '"' : ""}`;
  return h("div.leaf", field(at, { format: () => text }), tick(at));
}

function list(at: Cursor, schema: unknown, depth: number) {
  return h(
    "ul.any-list",
    at.each(2, (element) => h("li", generic(element, schema, depth + 1))),
  );
}

function members(at: Cursor, schema: unknown, depth: number) {
  const properties = child(schema, "properties");
  const rows = [...new Set([...keysOf(properties), ...keysOf(at.value)])].flatMap((key) => {
    const member = at.get(key);
    if (at.closed && member.value === undefined && !note(member)) return [];
    const memberSchema = child(properties, key);
    const row = isNested(member.value, memberSchema) ? "div.nested" : "div";
    return h(row, h("dt", key), h("dd", generic(member, memberSchema, depth + 1)));
  });
  return h("dl.any-object", rows);
}

function isNested(value: unknown, schema: unknown): boolean {
  if (value !== undefined) return isContainer(value);
  return (child(schema, "properties") ?? child(schema, "items")) !== undefined;
}

function keysOf(value: unknown): string[] {
  return isContainer(value) ? Object.keys(value) : [];
}
