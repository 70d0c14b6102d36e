import type { Repair, State, Stream } from "@streamproxy/client";
import { isFinal } from "../../client/src/state.js";
import { Cursor, type Scene } from "./cursor.js";
import { byId, draw, h, withAttributes, type Piece } from "./dom.js";
import { Pane } from "./follow.js";
import { indented } from "./json.js";
import type { Show } from "./shows.js";
import { fixesByPlace, reasons, verdict } from "./verdict.js";
import type { Wire } from "./wire.js";

const page = {
  raw: new Pane(byId("raw", HTMLElement)),
  view: new Pane(byId("view", HTMLElement)),
  origin: byId("origin", HTMLElement),
  status: byId("status", HTMLElement),
  verdict: byId("verdict", HTMLElement),
  meters: byId("meters", HTMLElement),
  asJSON: byId("as-json", HTMLInputElement),
  display: byId("display", HTMLElement),
  copy: byId("copy", HTMLButtonElement),
  stop: byId("stop", HTMLButtonElement),
  drop: byId("drop", HTMLButtonElement),
};

/** Empties the stage, but for a message in the verdict's place. */
export function clear(message?: Piece): void {
  for (const part of [page.raw.element, page.view.element, page.origin, page.status, page.meters]) draw(part);
  draw(page.verdict, message);
  // Unlike disabled, aria-disabled lets a button keep the keyboard's focus.
  for (const button of [page.copy, page.stop, page.drop]) button.ariaDisabled = "true";
  page.view.element.ariaBusy = "false";
  page.raw.held = page.view.held = false;
}

/** Draws a stream on the empty stage, at most once a frame, until the function that it returns is called. */
export function present(stream: Stream, show: Show, wire: Wire): () => void {
  let last = stream.state;
  let resumes = 0;
  let frame = 0;
  let memo: Scene["memo"] = new WeakMap();
  const problems = new Map<string, string>();
  const repairs = new Map<number, Repair>();

  const paint = () => {
    const running = !isFinal(last);
    const scene = {
      state: last,
      running,
      invalid: new Set(last.invalid),
      problems,
      fixes: fixesByPlace(last.result),
      memo,
    };
    const root = new Cursor(scene, last.value, "");
    draw(page.view.element, page.asJSON.checked ? h("pre.json", indented(last.value)) : show.view(root));
    draw(page.raw.element, thoughts(last), rawText(last, repairs));
    draw(page.status, withAttributes({ "data-status": statusOf(last) }, h("span.badge", statusOf(last))));
    draw(page.verdict, verdict(last));
    draw(
      page.meters,
      meter("Received, with raw text", `${wire.bytes.toLocaleString("en")} B`),
      meter("Resumed", `${resumes}×`),
    );
    page.copy.ariaDisabled = String(!last.result);
    page.stop.ariaDisabled = String(!running);
    page.drop.ariaDisabled = String(!running || last.reconnecting || last.id === undefined);
    page.view.element.ariaBusy = String(running);
    page.raw.showEnd();
    if (!page.asJSON.checked) page.view.showField(last);
    else if (running) page.view.showEnd();
  };

  draw(page.origin, show.origin);
  paint();
  page.display.addEventListener("change", paint);
  const unsubscribe = stream.subscribe(() => {
    const { state } = stream;
    if (last.reconnecting && !state.reconnecting && state.status !== "stopped" && state.error?.code !== "network")
      resumes++;
    if (state.status !== last.status || state.repair !== last.repair) {
      memo = new WeakMap();
      if (state.repair) repairs.set(state.repair.attempt, state.repair);
      if (state.error) problems.clear();
      for (const { path, message } of (state.error ?? state.repair)?.errors ?? []) problems.set(path, message);
    }
    last = state;
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(paint);
  });
  return () => {
    cancelAnimationFrame(frame);
    page.display.removeEventListener("change", paint);
    unsubscribe();
  };
}

function thoughts({ reasoning }: State): Piece | false {
  return reasoning !== "" && h("div.reasoning", h("b", "Reasoning"), h("pre", reasoning));
}

/** Draws the model's text, with the reasons for each attempt after the first. */
function rawText({ raw, repair }: State, repairs: Map<number, Repair>): Piece[] {
  return Array.from({ length: repair?.attempt ?? 1 }).flatMap((_, index) => {
    const cause = repairs.get(index + 1);
    const text = h("pre", raw[index]);
    return index === 0
      ? text
      : [h("div.again", h("b", `Asked again: attempt ${index + 1}`), cause && reasons(cause)), text];
  });
}

function statusOf({ status, reconnecting }: State): string {
  return reconnecting ? "reconnecting" : status;
}

function meter(label: string, reading: string): Piece {
  return h("div", h("dt", label), h("dd", reading));
}
