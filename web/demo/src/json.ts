// JSON whose numbers keep their digits. One that a double would change is held as raw JSON, which
// JSON.stringify writes as it is.
import { parse } from "../../client/src/json.js";

declare global {
  interface JSON {
    rawJSON(text: string): object;
  }
}

/** Returns what stands for a number with these digits. */
export const exactNumber = (digits: string): object => JSON.rawJSON(digits);

/** Parses JSON that is to be sent on. */
export function parseExactly(text: string): unknown {
  JSON.parse(text); // only this names the true place of a mistake
  return parse(text, exactNumber);
}

/** Reports whether a value is an object or an array. Raw JSON, which has no prototype, is neither. */
export function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) !== null;
}

export function indented(value: unknown): string {
  return value === undefined ? "" : JSON.stringify(value, null, 2);
}
