import type { Operation } from "../client/src/draft.js";
import { toPointer } from "../client/src/pointer.js";

/** About what a tokenizer takes for one token of JSON, in characters. */
const tokenLength = 3;

const places = ["harbour", "lantern", "meadow", "copper", "willow", "granite", "saffron"];
const place = (n: number) => `${places[n % 7] ?? ""} ${places[(n * 3 + 1) % 7] ?? ""}`;
const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));

/** Documents of a given number of units. */
export const shapes: Record<string, (units: number) => unknown> = {
  records: (units) => ({
    rows: times(units, (n) => ({
      id: n,
      name: place(n),
      price: (n * 37) % 1000,
      stocked: n % 3 > 0,
      tags: [place(n + 1)],
    })),
  }),
  "long string": (units) => ({
    language: "js",
    code: times(units, (n) => `const v${n} = find("${place(n)}");\n`).join(""),
  }),
  "nested Chinese": (units) => ({
    days: times(units, (day) => ({
      day,
      stops: times(3, (n) => ({ n, note: { text: "趁薄雾未散，沿白堤走到孤山，看柳枝拂过水面。" } })),
    })),
  }),
  "flat array": (units) => times(units, (n) => (n * 7919) % 10_000),
  "wide object": (units) => Object.fromEntries(times(units, (n) => [`message_${n}`, place(n)])),
};

/** Returns the document of a shape whose JSON has about so many bytes. */
export function sized(shape: (units: number) => unknown, bytes: number): unknown {
  const scaled = (units: number) => Math.round((units * bytes) / Buffer.byteLength(JSON.stringify(shape(units))));
  return shape(scaled(scaled(100)));
}

/** Returns the offset at which each token of a text ends. */
export function tokenEnds(text: string): number[] {
  return times(Math.ceil(text.length / tokenLength), (n) => Math.min((n + 1) * tokenLength, text.length));
}

/** Returns for each token of a document's JSON the patch event that it causes, if it causes one. */
export function patchEvents(document: unknown): (string | undefined)[] {
  const patches: ({ ops: Operation[]; open: string | null } | undefined)[] = [];
  let offset = 0;
  const read = (text: string, open: string | null, operation?: Operation) => {
    offset += text.length;
    const patch = (patches[Math.floor((offset - 1) / tokenLength)] ??= { ops: [], open });
    const last = patch.ops.at(-1);
    patch.open = open;
    if (operation?.op === "append" && last?.path === operation.path)
      last.value = String(last.value) + String(operation.value);
    else if (operation) patch.ops.push(operation);
  };
  const walk = (value: unknown, path: string, parent: string | null) => {
    if (typeof value === "string") {
      read('"', path, { op: "add", path, value: "" });
      for (const character of value)
        read(JSON.stringify(character).slice(1, -1), path, { op: "append", path, value: character });
      read('"', parent);
    } else if (typeof value === "object" && value !== null) {
      read("{", path, { op: "add", path, value: Array.isArray(value) ? [] : {} });
      Object.entries(value).forEach(([key, member], index) => {
        offset += Math.min(index, 1) + (Array.isArray(value) ? 0 : JSON.stringify(key).length + 1);
        walk(member, path + toPointer([key]), path);
      });
      read("}", parent);
    } else {
      read(JSON.stringify(value), parent, { op: "add", path, value });
    }
  };
  walk(document, "", null);
  return Array.from(
    patches,
    (patch, index) => patch && `id: ${index}\nevent: patch\ndata: ${JSON.stringify(patch)}\n\n`,
  );
}
