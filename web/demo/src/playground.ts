import { byId } from "./dom.js";
import { parseExactly } from "./json.js";
import { echoShow, liveShow, type Show } from "./shows.js";

const inputs = {
  text: byId("text", HTMLTextAreaElement),
  schema: byId("schema", HTMLTextAreaElement),
  model: byId("model", HTMLInputElement),
  prompt: byId("prompt", HTMLTextAreaElement),
};

/** Something in the playground that the visitor must correct before it can run. */
export class Mistake extends Error {
  constructor(
    readonly input: HTMLElement,
    message: string,
  ) {
    super(message);
  }
}

/** Returns the show of the visitor's text, or throws a Mistake. */
export function echoFromInputs(speed: number): Show {
  return echoShow(filled(inputs.text, "The model text is empty."), schema(), speed);
}

/** Returns the show of the visitor's prompt, or throws a Mistake. */
export function liveFromInputs(dialect: string): Show {
  const model = filled(inputs.model, "Name a model that your upstream serves.").trim();
  return liveShow(dialect, model, filled(inputs.prompt, "The prompt is empty."), schema());
}

/** Marks the input that has a mistake, and no other. */
export function markInput(mistake?: Mistake): void {
  for (const input of Object.values(inputs)) input.ariaInvalid = String(input === mistake?.input);
}

/** Keeps the inputs across reloads, for as long as the browser's tab is open. */
export function keepInputs(): void {
  for (const input of Object.values(inputs)) {
    const name = `streamproxy.${input.id}`;
    withStorage((storage) => (input.value = storage.getItem(name) ?? input.value));
    input.addEventListener("input", () => withStorage((storage) => storage.setItem(name, input.value)));
  }
}

function withStorage(action: (storage: Storage) => unknown): void {
  try {
    action(sessionStorage);
  } catch {
    // Storage is blocked or full. The playground works without it.
  }
}

function filled(input: HTMLInputElement | HTMLTextAreaElement, message: string): string {
  if (!input.value.trim()) throw new Mistake(input, message);
  return input.value;
}

function schema(): unknown {
  const text = inputs.schema.value.replace(/^\uFEFF/, "");
  try {
    return text.trim() ? parseExactly(text) : undefined;
  } catch (error) {
    throw new Mistake(inputs.schema, `The schema is not JSON: ${(error as Error).message}`);
  }
}
