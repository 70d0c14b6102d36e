import type { Options } from "@streamproxy/client";
import { generic } from "./generic.js";
import { viewOf, type View } from "./views.js";

/** What the server says of itself in demo.json. */
export interface Server {
  live: boolean;
  dialect: string;
  scenarios: Scenario[];
}

export interface Scenario {
  name: string;
  title: string;
  request: object;
  /** The real model whose answer this is. */
  recorded?: string;
}

/** Something to stream, and how to present it. */
export interface Show {
  request: object;
  options: Pick<Options, "upstream" | "attempts" | "reasoning">;
  view: View;
  /** Where the text comes from. */
  origin: string;
}

const captions = new Map([
  [
    "demo-recipe",
    "The answer comes in a Markdown fence. The card fills in as it is written, and numbers and enums appear only when whole.",
  ],
  [
    "demo-table",
    "Only what is new crosses the wire, and finished rows are never drawn again. Drop the connection midway and watch it catch up.",
  ],
  ["demo-chinese", "Text grows by whole characters, emoji included, wherever the tokens split."],
  ["demo-messy", "Chatter, comments, single quotes and a quoted number are mended on the spot, with no second call."],
  [
    "demo-repair",
    "One email address breaks the schema, so it is never shown. The model is asked for that value alone, here in slow motion.",
  ],
  [
    "demo-cutoff",
    "The model hits its token limit. Closing the brackets would pass the schema, yet the stream ends as a failure.",
  ],
  [
    "demo-tools",
    "Three parallel calls arrive with their tokens interleaved. Each is untangled, and typed by the schema of its own tool.",
  ],
]);

/** Returns what to look out for in a scenario. */
export function captionOf({ name, recorded }: Scenario): string {
  return captions.get(name) ?? (recorded ? "A real model's answer, played back token for token." : "");
}

export function scenarioShow({ name, request, recorded }: Scenario, speed: number): Show {
  return {
    request: { ...request, replay_speed: speed },
    options: { upstream: "demo" },
    view: viewOf(name, request),
    origin: recorded ? `Recorded from ${recorded}` : "Scripted: no model is called",
  };
}

/** Streams the visitor's text as if a model wrote it. Asking again would only bring the same text. */
export function echoShow(text: string, schema: unknown, speed: number): Show {
  return {
    request: { ...body("chat", "demo-echo", text, schema), replay_speed: speed },
    options: { upstream: "demo", attempts: 1 },
    view: (at) => generic(at, schema),
    origin: "Your text: no model is called",
  };
}

/** Sends the visitor's prompt to the real upstream. */
export function liveShow(dialect: string, model: string, prompt: string, schema: unknown): Show {
  return {
    request: body(dialect, model, prompt, schema),
    options: { reasoning: true },
    view: (at) => generic(at, schema),
    origin: `Live from ${model}`,
  };
}

function body(dialect: string, model: string, content: string, schema: unknown): object {
  const messages = [{ role: "user", content }];
  const typed = (fields: object) => (schema === undefined ? {} : fields);
  const type = "json_schema";
  const name = "answer";
  switch (dialect) {
    case "responses":
      return { model, input: messages, ...typed({ text: { format: { type, name, schema, strict: false } } }) };
    case "anthropic":
      return { model, messages, max_tokens: 4096, ...typed({ output_config: { format: { type, schema } } }) };
    case "gemini":
      return {
        model,
        contents: [{ role: "user", parts: [{ text: content }] }],
        ...typed({ generationConfig: { responseMimeType: "application/json", responseJsonSchema: schema } }),
      };
    default:
      return { model, messages, ...typed({ response_format: { type, json_schema: { name, schema } } }) };
  }
}
