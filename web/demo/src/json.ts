// JSON whose numbers keep their digits. One that a double would change is held as raw JSON, which
// JSON.stringify writes as it is.

declare global {
  interface JSON {
    rawJSON(text: string): object;
  }
}

/** Returns what stands for a number with these digits. */
export const exactNumber = (digits: string): object => JSON.rawJSON(digits);

/** Parses JSON that is to be sent on. */
export function parseExactly(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && String(value) !== source ? exactNumber(source) : value,
  );
}

/** Reports whether a value is an object or an array. Raw JSON, which has no prototype, is neither. */
export function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) !== null;
}

export function indented(value: unknown): string {
  return value === undefined ? "" : JSON.stringify(value, null, 2);
}
