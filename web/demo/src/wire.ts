import type { Options } from "@streamproxy/client";

/** Long enough for the eye to see the gap, in milliseconds. */
const outage = 1200;

/** The page's line to the proxy. It counts what arrives, and can be cut. */
export class Wire {
  bytes = 0;
  #line = new AbortController();

  /** Breaks every connection, and refuses new ones for a moment. */
  cut(): void {
    this.#line.abort(new Error("the connection was dropped"));
    setTimeout(() => this.restore(), outage);
  }

  restore(): void {
    if (this.#line.signal.aborted) this.#line = new AbortController();
  }

  /** Returns the options that make a stream use this line. */
  options(): Pick<Options, "fetch" | "WebSocket"> {
    const line = () => this.#line.signal;
    const count = (bytes: number) => (this.bytes += bytes);
    return {
      async fetch(url, init) {
        if (!init.signal) return fetch(url, init);
        const response = await fetch(url, { ...init, signal: AbortSignal.any([init.signal, line()]) });
        const meter = new TransformStream<Uint8Array, Uint8Array>({
          transform(chunk, output) {
            count(chunk.length);
            output.enqueue(chunk);
          },
        });
        return new Response(response.body?.pipeThrough(meter), response);
      },
      WebSocket: class extends WebSocket {
        constructor(url: string) {
          line().throwIfAborted();
          super(url);
          line().addEventListener("abort", () => this.close());
          this.addEventListener("message", ({ data }) => count(new TextEncoder().encode(data as string).length));
        }
      },
    };
  }
}
