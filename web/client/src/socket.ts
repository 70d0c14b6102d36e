import { asStreamError, rejection } from "./error.js";
import { detach } from "./http.js";
import { mayHaveBigNumber, parse, stringify } from "./json.js";
import { endpoint, startOptions, type Settings } from "./options.js";
import type { Reading } from "./transport.js";
import { Watchdog } from "./watchdog.js";

interface Message {
  ref: string;
  event: string;
  id?: string;
  data: object;
}

interface Channel extends Reading {
  end: (error?: Error) => void;
}

/** The sockets in use, by URL. */
const sockets = new Map<string, Socket>();

/** A longer request is posted. On the socket it would hold up other streams, or close it if it passed the limit. */
const maxStart = 32 * 1024;

/** The transport for WebSocket. */
export async function overSocket(settings: Settings, reading: Reading): Promise<void> {
  let { source } = reading;
  const hasHeaders = Object.keys(settings.headers ?? {}).length > 0;
  if (!("id" in source) && (hasHeaders || stringify(source).length > maxStart)) {
    source = { id: await detach(settings, source) };
    reading.receive("start", source, undefined);
  }
  if (reading.signal.aborted) return;
  const url = endpoint(settings, "ws").href.replace(/^http/, "ws");
  const opening =
    "id" in source
      ? { type: "follow", stream: source.id, after: reading.after }
      : { type: "start", ...source, options: startOptions(settings) };
  await (sockets.get(url) ?? new Socket(url, settings)).read(opening, reading);
}

/** A WebSocket that streams share. It closes with the last of them. */
class Socket {
  readonly #url: string;
  readonly #socket: WebSocket;
  readonly #watchdog: Watchdog;
  readonly #channels = new Map<string, Channel>();
  #refs = 0;

  constructor(url: string, settings: Settings) {
    this.#url = url;
    this.#socket = new (settings.WebSocket ?? WebSocket)(url);
    this.#socket.onmessage = ({ data }) => this.#deliver(data as string);
    this.#socket.onclose = this.#socket.onerror = () => this.#fail(new Error(`the WebSocket to ${url} closed`));
    // Scripts cannot see the proxy's pings, so a quiet socket is asked for a sign of life.
    this.#watchdog = new Watchdog(
      settings.silence,
      () => this.#fail(new Error("the WebSocket fell silent")),
      () => this.#send({ type: "ping" }),
    );
    sockets.set(url, this);
  }

  /** Sends a `start` or `follow`, and delivers its events. */
  async read(opening: object, reading: Reading): Promise<void> {
    const { signal } = reading;
    const ref = String(++this.#refs);
    const leave = () => {
      this.#send({ type: "leave", ref });
      this.#channels.get(ref)?.end();
    };
    signal.addEventListener("abort", leave);
    try {
      await new Promise<void>((resolve, reject) => {
        this.#channels.set(ref, { ...reading, end: (error) => (error ? reject(error) : resolve()) });
        this.#send({ ref, ...opening }); // first, where the proxy finds it in a message too long to read
        if (reading.after !== undefined) this.#send({ type: "ping" });
      });
    } finally {
      signal.removeEventListener("abort", leave);
      this.#channels.delete(ref);
      if (this.#channels.size === 0) this.#close();
    }
  }

  #send(message: object): void {
    const socket = this.#socket;
    const text = stringify(message);
    if (socket.readyState === socket.CONNECTING) socket.addEventListener("open", () => socket.send(text));
    else socket.send(text);
  }

  #deliver(text: string): void {
    this.#watchdog.feed();
    try {
      const { ref, event, id, data } = JSON.parse(text) as Message;
      const channel = this.#channels.get(ref);
      if (event === "pong") for (const { connected } of this.#channels.values()) connected();
      else if (event === "rejected") channel?.end(rejection(data));
      else if (!mayHaveBigNumber(text)) channel?.receive(event, data, id);
      else channel?.receive(event, (parse(text, channel.bigNumber) as Message).data, id); // each stream has its own way
    } catch (error) {
      this.#fail(asStreamError(error, "protocol"));
    }
  }

  #fail(error: Error): void {
    for (const channel of this.#channels.values()) channel.end(error);
    this.#close();
  }

  #close(): void {
    if (sockets.get(this.#url) !== this) return;
    sockets.delete(this.#url);
    this.#watchdog.stop();
    this.#socket.onmessage = null;
    this.#socket.close();
  }
}
