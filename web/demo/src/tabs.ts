import { byId, draw, h, withAttributes } from "./dom.js";
import type { Scenario } from "./shows.js";

/** The choice of a scenario or the playground, which the address's fragment holds. */
export class Tabs {
  readonly #list = byId("scenarios", HTMLElement);
  readonly #scenarios: Map<string, Scenario>;

  constructor(scenarios: Scenario[], changed: () => void) {
    this.#scenarios = new Map(scenarios.map((scenario) => [scenario.name.replace(/^demo-/, "#"), scenario]));
    const tab = (value: string, title: string) =>
      h("label", withAttributes({ type: "radio", name: "scenario", value }, h("input")), h("span", title));
    draw(
      this.#list,
      [...this.#scenarios].map(([fragment, { title }]) => tab(fragment, title)),
      tab("#playground", "Playground"),
    );
    this.#followAddress();
    addEventListener("hashchange", () => {
      this.#followAddress();
      changed();
    });
    this.#list.addEventListener("change", () => history.replaceState(null, "", this.#chosen));
  }

  /** The chosen scenario, or none for the playground. */
  get scenario(): Scenario | undefined {
    return this.#scenarios.get(this.#chosen);
  }

  get #chosen(): string {
    return this.#list.querySelector<HTMLInputElement>(":checked")?.value ?? "";
  }

  #followAddress(): void {
    const radios = Array.from(this.#list.querySelectorAll("input"));
    const radio = radios.find(({ value }) => value === location.hash) ?? radios[0];
    if (!radio) return;
    radio.checked = true;
    radio.scrollIntoView({ block: "nearest", inline: "center" });
  }
}
