import { stream, type Stream } from "@streamproxy/client";
import { byId, draw, h } from "./dom.js";
import { exactNumber, indented } from "./json.js";
import { askForKey, keyHeaders } from "./key.js";
import { echoFromInputs, keepInputs, liveFromInputs, markInput, Mistake } from "./playground.js";
import { captionOf, scenarioShow, type Server, type Show } from "./shows.js";
import { clear, present } from "./stage.js";
import { Tabs } from "./tabs.js";
import { Wire } from "./wire.js";

const form = byId("controls", HTMLFormElement);
const wire = new Wire();
let current: { stream: Stream; close: () => void } | undefined;

function setting(name: string): string {
  return (form.elements.namedItem(name) as RadioNodeList).value;
}

/** Ends the stream on the stage, and takes it away. */
function close(): void {
  current?.close();
  current = undefined;
  markInput();
  clear();
}

function play(show: Show): void {
  wire.restore();
  wire.bytes = 0;
  const headers = keyHeaders();
  const started = stream({
    url: ".",
    request: show.request,
    raw: true,
    bigNumber: exactNumber,
    transport: setting("transport") === "websocket" ? "websocket" : "fetch",
    headers,
    ...show.options,
    ...wire.options(),
  });
  const closers = [present(started, show, wire), started.subscribe(() => askForKey(started.state, headers))];
  current = { stream: started, close: () => closers.forEach((close) => close()) };
}

/** Runs an action on a click, unless the button is marked as disabled. */
function onPress(id: string, action: (button: HTMLButtonElement) => unknown): void {
  const button = byId(id, HTMLButtonElement);
  button.addEventListener("click", () => {
    if (button.ariaDisabled !== "true") action(button);
  });
}

async function copy(button: HTMLButtonElement): Promise<void> {
  try {
    await navigator.clipboard.writeText(indented(current?.stream.state.value));
    draw(button, "Copied");
    setTimeout(() => draw(button, "Copy"), 1500);
  } catch {
    // Only HTTPS and localhost have a clipboard. Elsewhere, the visitor copies the selection.
    byId("as-json", HTMLInputElement).click();
    getSelection()?.selectAllChildren(byId("view", HTMLElement));
  }
}

function start(server: Server): void {
  const tabs = new Tabs(server.scenarios, change);
  const isLive = () => !tabs.scenario && setting("mode") === "live";

  function run(): void {
    close();
    const speed = Number(setting("speed"));
    try {
      if (tabs.scenario) play(scenarioShow(tabs.scenario, speed));
      else play(isLive() ? liveFromInputs(server.dialect) : echoFromInputs(speed));
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      markInput(error);
      clear(h("p.bad", error.message));
    }
  }

  /** Shows the inputs that the settings call for, and starts afresh. */
  function change(): void {
    const { scenario } = tabs;
    byId("playground", HTMLElement).hidden = scenario !== undefined;
    for (const part of form.querySelectorAll<HTMLElement>("[data-mode]"))
      part.hidden = (part.dataset.mode === "live") !== isLive();
    const invitation = isLive()
      ? "Send a prompt to the real upstream, with the schema that the answer should meet."
      : "Paste anything a model might write, with the schema that it should meet.";
    draw(byId("caption", HTMLElement), scenario ? captionOf(scenario) : invitation);
    // A real model costs money, so it waits for the button.
    if (isLive()) close();
    else run();
  }

  onPress("stop", () => current?.stream.stop());
  onPress("drop", () => wire.cut());
  onPress("copy", copy);
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
    byId("stage", HTMLElement).scrollIntoView({ block: "nearest" });
  });
  form.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || target.type !== "radio") return;
    if (target.name !== "transport" || !isLive()) change(); // a real model's answer stays until the next run
  });
  byId("modes", HTMLElement).hidden = !server.live;
  byId("offline", HTMLElement).hidden = server.live;
  keepInputs();
  change();
}

fetch("demo.json")
  .then((response) => response.json() as Promise<Server>)
  .then(start, () => clear(h("p.bad", h("b", "The server cannot be reached. "), "Reload once it is running.")));
