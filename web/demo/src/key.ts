import type { State } from "@streamproxy/client";
import { byId, draw } from "./dom.js";

const form = byId("key-form", HTMLFormElement);
const input = byId("key", HTMLInputElement);
const complaint = byId("key-error", HTMLElement);

/** Returns the headers that carry the visitor's key, if there is one. */
export function keyHeaders(): Record<string, string> {
  // A header is bytes, and fetch throws on a character that does not fit in one.
  const bytes = Array.from(new TextEncoder().encode(input.value.trim()), (byte) => String.fromCharCode(byte));
  return bytes.length > 0 ? { Authorization: `Bearer ${bytes.join("")}` } : {};
}

/** Asks for the key if a stream was refused for want of it, and stops asking only once the server has taken it. */
export function askForKey({ id, error }: State, headers: Record<string, string>): void {
  if (error?.reason === "unauthorized") {
    const wrong = "Authorization" in headers;
    draw(complaint, wrong && "That key is wrong.");
    input.ariaInvalid = String(wrong);
    form.hidden = false;
    input.select();
  } else if (id !== undefined || error?.reason !== undefined) {
    form.hidden = true;
  }
}
