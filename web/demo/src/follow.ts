// Scrolls the panes, and never the page, to where things are happening.
import type { State } from "@streamproxy/client";
import { contains } from "../../client/src/pointer.js";

/** A pane that follows the stream until the visitor takes hold of it. */
export class Pane {
  held = false;

  constructor(readonly element: HTMLElement) {
    for (const event of ["wheel", "pointerdown", "keydown"])
      element.addEventListener(event, () => (this.held = true), { passive: true });
  }

  showEnd(): void {
    if (!this.held) this.element.scrollTop = this.element.scrollHeight;
  }

  /** Shows the value that is being written, or else the first that had a problem. */
  showField({ open, status }: State): void {
    if (this.held) return;
    const { element } = this;
    const problem = element.querySelector(".note:not(.fixed)");
    const fields = Array.from(
      element.querySelectorAll<HTMLElement>(".field:not([data-state=awaited], [data-state=absent])"),
    );
    const written = fields.findLast(({ dataset }) => open !== null && contains(open, dataset.path ?? ""));
    const target = status === "streaming" ? written : (problem ?? written);
    if (!target) return;
    const bottom = target.getBoundingClientRect().bottom - element.getBoundingClientRect().top;
    if (bottom < 40 || bottom > element.clientHeight - 16) element.scrollTop += bottom - element.clientHeight * 0.7;
  }
}
