import { stream, type Stream } from "@streamproxy/client";
import { byId, draw, h, withAttributes } from "./dom.js";
import { captionOf, echoShow, liveShow, scenarioShow, type Server, type Show } from "./shows.js";
import { present } from "./stage.js";
import { Wire } from "./wire.js";

const form = byId("controls", HTMLFormElement);
const schemaInput = byId("schema", HTMLTextAreaElement);
const keyInput = byId("key", HTMLInputElement);
const keyForm = byId("key-form", HTMLFormElement);
const server = (await (await fetch("demo.json")).json()) as Server;
const wire = new Wire();
let current: { stream: Stream; close: () => void } | undefined;

function setting(name: string): string {
  return (form.elements.namedItem(name) as HTMLInputElement | RadioNodeList).value;
}

const chosenScenario = () => server.scenarios.find(({ name }) => name === `demo-${setting("scenario")}`);
const isLive = () => !chosenScenario() && setting("mode") === "live";

function chosenShow(): Show | undefined {
  const scenario = chosenScenario();
  const speed = Number(setting("speed"));
  if (scenario) return scenarioShow(scenario, speed);
  let schema: unknown;
  try {
    if (schemaInput.value.trim()) schema = JSON.parse(schemaInput.value);
  } catch (error) {
    schemaInput.setCustomValidity(`The schema is not JSON: ${(error as Error).message}`);
    schemaInput.reportValidity();
    return undefined;
  }
  return isLive()
    ? liveShow(server.dialect, setting("model").trim(), setting("prompt"), schema)
    : echoShow(setting("text"), schema, speed);
}

function run(): void {
  const show = chosenShow();
  if (!show) return;
  current?.close();
  wire.restore();
  wire.bytes = 0;
  const key = keyInput.value.trim();
  const started = stream({
    url: ".",
    request: show.request,
    raw: true,
    transport: setting("transport") === "websocket" ? "websocket" : "fetch",
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    ...show.options,
    ...wire.options(),
  });
  const unpresent = present(started, show, wire);
  const unwatch = started.subscribe(() => {
    if (started.state.error?.reason !== "unauthorized") return;
    keyForm.hidden = false;
    keyInput.select();
  });
  keyForm.hidden = true;
  current = { stream: started, close: () => [unpresent, unwatch].forEach((close) => close()) };
}

/** Shows the inputs that the chosen scenario needs. */
function arrange(): void {
  const scenario = chosenScenario();
  const playground = byId("playground", HTMLFieldSetElement);
  playground.hidden = playground.disabled = scenario !== undefined;
  for (const part of form.querySelectorAll<HTMLFieldSetElement>("[data-mode]")) {
    part.hidden = part.disabled = (part.dataset.mode === "live") !== isLive();
  }
  const invitation = isLive()
    ? "Send a prompt to the real upstream, with the schema that the answer should meet."
    : "Paste anything a model might write, with the schema that it should meet.";
  draw(byId("caption", HTMLElement), scenario ? captionOf(scenario) : invitation);
}

function listScenarios(): void {
  const choices = server.scenarios.map(({ name, title }) => ({ value: name.replace(/^demo-/, ""), title }));
  choices.push({ value: "playground", title: "Playground" });
  const chosen = choices.find(({ value }) => `#${value}` === location.hash) ?? choices[0];
  const radios = choices.map(({ value, title }) => {
    const attributes = { type: "radio", name: "scenario", value, ...(value === chosen?.value && { checked: "" }) };
    return h("label", withAttributes(attributes, h("input")), h("span", title));
  });
  const tabs = byId("scenarios", HTMLElement);
  draw(tabs, radios);
  tabs.querySelector(":checked")?.scrollIntoView({ block: "nearest", inline: "center" });
}

/** Runs an action on a click, unless the button is marked as disabled. */
function onPress(id: string, action: () => void): void {
  const button = byId(id, HTMLButtonElement);
  button.addEventListener("click", () => {
    if (button.ariaDisabled !== "true") action();
  });
}

onPress("stop", () => current?.stream.stop());
onPress("drop", () => wire.cut());
schemaInput.addEventListener("input", () => schemaInput.setCustomValidity(""));
document.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
form.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.type !== "radio") return;
  history.replaceState(null, "", `#${setting("scenario")}`);
  arrange();
  if (!isLive()) run(); // a real model costs money, so it waits for the button
});

byId("modes", HTMLElement).hidden = !server.live;
byId("offline", HTMLElement).hidden = server.live;
listScenarios();
arrange();
if (!isLive()) run();
