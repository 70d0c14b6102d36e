// Reads a JSON list of deltas on standard input, and prints the least nanoseconds
// that jsonriver took to yield its values for all of them.
import { json } from "node:stream/consumers";
import { parse } from "jsonriver";

const deltas = /** @type {string[]} */ (await json(process.stdin));

// A plain iterator, since a generator would add promises of its own.
/** @returns {AsyncIterable<string>} */
function source() {
  const each = deltas.values();
  return { [Symbol.asyncIterator]: () => ({ next: () => Promise.resolve(each.next()) }) };
}

let least = Infinity;
for (const end = performance.now() + 1000; performance.now() < end; ) {
  const start = performance.now();
  let last;
  for await (last of parse(source()));
  least = Math.min(least, performance.now() - start);
  if (JSON.stringify(last) !== JSON.stringify(JSON.parse(deltas.join("")))) throw new Error("wrong value");
}
console.log(Math.round(least * 1e6));
