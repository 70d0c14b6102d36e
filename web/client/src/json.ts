import { StreamError } from "./error.js";

/** Returns what stands for a number that a JavaScript number would change, given its JSON text. */
export type BigNumber = (digits: string) => unknown;

/** Rounds a long fraction, as any reader of JSON does, but refuses to turn one id into another. */
export const refuseBigIntegers: BigNumber = (digits) => {
  if (Math.abs(Number(digits)) <= Number.MAX_SAFE_INTEGER) return Number(digits);
  const message = `JavaScript would change the number ${digits.slice(0, 40)}: ask for a string, or set the option bigNumber`;
  throw new StreamError({ code: "big_number", message });
};

// JSON.parse does not show a number's text in every engine. So a big number crosses it, and JSON.stringify,
// as a string that starts with a mark which no model or user can know.
const newMark = () => `${Math.random()}x${Math.random()}x`;

/** Reports whether a text may have a number that `JSON.parse` would change. Up to 15 digits are always safe. */
export function mayHaveBigNumber(json: string): boolean {
  return /\d[\d.]{15}|\d[eE][+-]?\d{3}/.test(json);
}

/** `JSON.parse`, but for the numbers that it would change. */
export function parse(json: string, bigNumber: BigNumber): unknown {
  if (!mayHaveBigNumber(json)) return JSON.parse(json);
  const mark = newMark();
  const marked = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token.startsWith('"') || canonical(token) === canonical(String(Number(token))) ? token : `"${mark}${token}"`,
  );
  if (marked.length === json.length) return JSON.parse(json);
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? bigNumber(value.slice(mark.length)) : value,
  );
}

/** Writes a number's size in one way: 1.50e2 and 150 both give "15e1". */
function canonical(number: string): string {
  const [, whole = "", fraction = "", exponent = "0"] = /^-?(\d+)\.?(\d*)(?:e(.+))?$/i.exec(number) ?? [];
  if (!whole) return number; // Infinity
  const digits = whole + fraction;
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? "0" : `${digits.slice(0, end).replace(/^0+/, "")}e${Number(exponent) + whole.length - end}`;
}

/** `JSON.stringify`, which also writes a BigInt as a number. */
export function stringify(value: unknown): string {
  const mark = newMark();
  const json = JSON.stringify(value, (_, item: unknown) => (typeof item === "bigint" ? mark + String(item) : item));
  return json.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}
