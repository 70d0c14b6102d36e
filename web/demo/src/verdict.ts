import type { Problem, Repair, Result, State, StreamError } from "@streamproxy/client";
import { h, type Piece } from "./dom.js";
import { words } from "./field.js";

/** A failure lists no more errors than this. */
const maxErrors = 100;

/** Says how a stream stands, or how it ended. */
export function verdict({ status, result, error, repair, reconnecting }: State): Piece {
  if (result) return success(result);
  if (error) return failure(error);
  if (reconnecting) return h("p.wary", h("b", "Connection lost. "), "The client will resume from its last event.");
  if (status === "stopped")
    return h("p", h("b", "Stopped. "), "The generation is cancelled, and this is not a result.");
  if (repair) return h("p.wary", h("b", "Not valid yet. "), "The model is asked again. ", reasons(repair));
  return h("p", "Every partial is valid JSON, typed by the schema.");
}

/** Says why the model is asked again. */
export function reasons({ errors }: Repair): Piece[] {
  return errors.map(problem);
}

/** Returns the kinds of a result's fixes in words, by pointer. */
export function fixesByPlace(result?: Result): Map<string, string> {
  const kinds = new Map<string, Set<string>>();
  for (const { path, kind } of result?.fixes ?? []) kinds.set(path, new Set(kinds.get(path)).add(words(kind)));
  return new Map([...kinds].map(([path, names]) => [path, [...names].join(", ")]));
}

function success(result: Result): Piece {
  const { attempts, fixes, fix_count: count } = result;
  const when = attempts > 1 ? `after ${attempts} attempts` : "at the first attempt";
  const mended = count > 0 ? `, with ${count} ${count === 1 ? "fix" : "fixes"}` : "";
  return h(
    "p.good",
    h("b", `Valid ${when}${mended}. `),
    count > fixes.length && `The first ${fixes.length}: `,
    [...fixesByPlace(result)].map(([path, kinds]) => [h("span.fix", place(path), ` ${kinds}`), " "]),
  );
}

function failure({ code, reason, message, errors }: StreamError): Piece {
  if (code === "network")
    return h("p.bad", h("b", "The server cannot be reached. "), "Check that streamproxy is running, then press Run.");
  if (code !== "invalid" || errors.length === 0) return h("p.bad", h("b", `Failed (${reason ?? code}): `), message);
  const count =
    errors.length === 1 ? "1 error" : `${errors.length}${errors.length < maxErrors ? "" : " or more"} errors`;
  return h("p.bad", h("b", `Failed (${code}), with ${count}: `), errors.map(problem));
}

function problem({ path, message }: Problem): Piece {
  return h("span.problem", place(path), ` ${message}`);
}

function place(pointer: string): Piece {
  return h("code", pointer || "(root)");
}
