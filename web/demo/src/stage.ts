import type { State, Stream } from "@streamproxy/client";
import { isFinal } from "../../client/src/state.js";
import { Cursor, type Scene } from "./cursor.js";
import { byId, draw, h, withAttributes, type Piece } from "./dom.js";
import { words } from "./field.js";
import type { Show } from "./shows.js";
import type { Wire } from "./wire.js";

const page = {
  raw: byId("raw", HTMLElement),
  view: byId("view", HTMLElement),
  origin: byId("origin", HTMLElement),
  status: byId("status", HTMLElement),
  verdict: byId("verdict", HTMLElement),
  meters: byId("meters", HTMLElement),
  stop: byId("stop", HTMLButtonElement),
  drop: byId("drop", HTMLButtonElement),
};

/** The panes that the visitor has taken hold of. The others follow the stream. */
const held = new Set<Element>();
for (const pane of [page.raw, page.view]) {
  for (const event of ["wheel", "pointerdown", "keydown"])
    pane.addEventListener(event, () => held.add(pane), { passive: true });
}

/** Draws a stream, at most once a frame, until the function that it returns is called. */
export function present(stream: Stream, show: Show, wire: Wire): () => void {
  let last = stream.state;
  let resumes = 0;
  let frame = 0;
  let memo: Scene["memo"] = new WeakMap();
  const problems = new Map<string, string>();

  const paint = () => {
    const running = !isFinal(last);
    const coerced = new Set(last.result?.fixes.filter(({ kind }) => kind === "coerced").map(({ path }) => path));
    draw(page.view, show.view(new Cursor({ state: last, running, problems, coerced, memo }, last.value, "")));
    draw(page.raw, rawText(last));
    draw(page.status, withAttributes({ "data-status": statusOf(last) }, h("span.badge", statusOf(last))));
    draw(page.verdict, verdict(last));
    draw(
      page.meters,
      meter("Received, with raw text", `${wire.bytes.toLocaleString("en")} B`),
      meter("Resumed", `${resumes}×`),
    );
    // Unlike disabled, aria-disabled lets a button keep the keyboard's focus.
    page.stop.ariaDisabled = String(!running);
    page.drop.ariaDisabled = String(!running || last.reconnecting || last.id === undefined);
    page.view.ariaBusy = String(running);
    follow();
  };

  held.clear();
  draw(page.origin, show.origin);
  draw(page.view);
  paint();
  const unsubscribe = stream.subscribe(() => {
    const { state } = stream;
    if (last.reconnecting && !state.reconnecting && state.status !== "stopped" && state.error?.code !== "network")
      resumes++;
    if (state.status !== last.status || state.repair !== last.repair) {
      memo = new WeakMap();
      if (state.error) problems.clear();
      for (const { path, message } of (state.error ?? state.repair)?.errors ?? []) problems.set(path, message);
    }
    last = state;
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(paint);
  });
  return () => {
    cancelAnimationFrame(frame);
    unsubscribe();
  };
}

/** Scrolls the panes, and never the page, to where things are happening. */
function follow(): void {
  const { raw, view } = page;
  if (!held.has(raw)) raw.scrollTop = raw.scrollHeight;
  if (held.has(view)) return;
  const noted = view.querySelector(".note:not(.coerced)");
  const written = view.querySelectorAll("[data-state=growing], [data-state=unfinished]");
  const target = noted ?? written[written.length - 1];
  if (!target) return;
  const top = target.getBoundingClientRect().bottom - view.getBoundingClientRect().top;
  if (top < 40 || top > view.clientHeight - 40) view.scrollTop += top - view.clientHeight * (noted ? 0.5 : 0.8);
}

function rawText({ raw }: State): Piece[] {
  return raw.flatMap((text, index) => [
    ...(index > 0 ? [h("div.again", `Asked again: attempt ${index + 1}`)] : []),
    h("pre", text),
  ]);
}

function statusOf({ status, reconnecting }: State): string {
  return reconnecting ? "reconnecting" : status;
}

function meter(label: string, reading: string): Piece {
  return h("div", h("dt", label), h("dd", reading));
}

function verdict({ status, result, error, repair, reconnecting }: State): Piece {
  if (result) {
    const kinds = [...new Set(result.fixes.map(({ kind }) => words(kind)))].join(", ");
    const attempts = result.attempts > 1 ? `Valid after ${result.attempts} attempts.` : "Valid at the first attempt.";
    return h(
      "p.good",
      h("b", attempts),
      kinds && ` ${result.fix_count} ${result.fix_count === 1 ? "fix" : "fixes"}: ${kinds}.`,
    );
  }
  if (error) {
    const errors = error.errors
      .slice(0, 3)
      .map(({ path, message }) => h("span.problem", h("code", path || "(root)"), ` ${message}`));
    return h("p.bad", h("b", `Failed (${error.reason ?? error.code}): `), errors.length > 0 ? errors : error.message);
  }
  if (reconnecting)
    return h("p.wary", h("b", "Connection lost. "), "The model carries on; the client resumes from its last event.");
  if (status === "stopped")
    return h("p", h("b", "Stopped. "), "The generation is cancelled, and this is not a result.");
  if (repair)
    return h(
      "p.wary",
      h("b", `Attempt ${repair.attempt}. `),
      "The answer was not valid, so the model is asked to mend it.",
    );
  return h("p", "Every partial is valid JSON, typed by the schema.");
}
