import { createParser } from "eventsource-parser";
import { asStreamError, rejection, StreamError } from "./error.js";
import { parse, stringify, type BigNumber } from "./json.js";
import { endpoint, startOptions, type Settings, type Source } from "./options.js";
import type { Reading } from "./transport.js";
import { Watchdog } from "./watchdog.js";

/** The transport for server-sent events. */
export async function overFetch(
  settings: Settings,
  { source, after, signal, connected, bigNumber, receive }: Reading,
): Promise<void> {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  signal.addEventListener("abort", hangUp);
  const watchdog = new Watchdog(settings.silence, () => connection.abort(new Error("the connection fell silent")));
  const parser = createParser({ onEvent: ({ event = "", data, id }) => receive(event, read(data, bigNumber), id) });
  try {
    const response = await send(settings, source, { format: "patch", after }, connection.signal);
    if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
      throw new StreamError({ code: "protocol", message: `${response.url} did not answer with an event stream` });
    }
    connected();
    const reader = response.body.getReader();
    // Node's fetch leaves a read pending for ever if it is aborted just as the body ends.
    connection.signal.addEventListener("abort", () => void reader.cancel().catch(() => undefined));
    const decoder = new TextDecoder();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      watchdog.feed();
      parser.feed(decoder.decode(chunk.value, { stream: true }));
    }
  } finally {
    watchdog.stop();
    signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}

/** Starts a stream without reading it, and returns its id. */
export async function detach(settings: Settings, source: Source): Promise<string> {
  const response = await send(settings, source, { detach: true }, AbortSignal.timeout(settings.silence));
  return (read(await response.text(), Number) as { id: string }).id;
}

/** Cancels a stream if the proxy can be reached. If not, the proxy cancels it for want of a reader. */
export function cancel(settings: Settings, id: string): void {
  const init = { method: "DELETE", headers: settings.headers, keepalive: true };
  settings.fetch(locate(settings, { id }), init).catch(() => undefined);
}

/** Starts or follows a stream, and throws if that is refused. */
async function send(settings: Settings, source: Source, query: object, signal: AbortSignal): Promise<Response> {
  const url = locate(settings, source);
  const headers = new Headers(settings.headers);
  const init: RequestInit = { headers, signal };
  if (!("id" in source)) {
    query = { ...query, ...startOptions(settings) };
    headers.set("Content-Type", "application/json");
    init.method = "POST";
    init.body = stringify("task" in source ? source.input : source.request);
  }
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const response = await settings.fetch(url, init);
  if (response.ok) return response;
  // A gateway's refusal need not be JSON.
  throw rejection({ ...((await response.json().catch(() => null)) as object | null) }, response.status);
}

function locate(settings: Settings, source: Source): URL {
  if ("id" in source) return endpoint(settings, `streams/${encodeURIComponent(source.id)}`);
  return endpoint(settings, "task" in source ? `tasks/${encodeURIComponent(source.task)}` : "streams");
}

function read(json: string, bigNumber: BigNumber): unknown {
  try {
    return parse(json, bigNumber);
  } catch (error) {
    throw asStreamError(error, "protocol");
  }
}
