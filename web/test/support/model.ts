import { createServer, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import { listen } from "./servers.js";

/** One request to the mock, whose answer the test writes piece by piece. */
export class Call {
  /** The proxy hung up before the answer was finished. */
  cancelled = false;

  constructor(
    readonly body: { model: string; messages: { content: string }[] } & Record<string, unknown>,
    readonly response: ServerResponse,
  ) {
    response.setHeader("Content-Type", "text/event-stream");
    response.on("close", () => (this.cancelled = !response.writableEnded));
  }

  write(content: string): void {
    this.#chunk({ delta: { content } });
  }

  think(thought: string): void {
    this.#chunk({ delta: { reasoning_content: thought } });
  }

  /** Ends the answer with a call of a tool. */
  use(name: string, json: string): void {
    this.#chunk({ delta: { tool_calls: [{ index: 0, id: "c1", function: { name, arguments: json } }] } });
    this.end("", "tool_calls");
  }

  end(content = "", reason = "stop"): void {
    this.write(content);
    this.#chunk({ delta: {}, finish_reason: reason });
    this.response.end("data: [DONE]\n\n");
  }

  #chunk(choice: object): void {
    this.response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  }
}

/** A Chat Completions server that says only what a test tells it to, so that no test depends on timing. */
export class Model {
  url = "";
  calls: Call[] = [];
  #taken = 0;
  readonly #server = createServer((request, response) => {
    void text(request).then((body) => this.calls.push(new Call(JSON.parse(body) as Call["body"], response)));
  });

  static async start(): Promise<Model> {
    const model = new Model();
    model.url = `${await listen(model.#server)}/v1`;
    return model;
  }

  /** Waits for the next call. */
  next(): Promise<Call> {
    const index = this.#taken++;
    return vi.waitUntil(() => this.calls[index], { timeout: 30_000, interval: 5 });
  }

  /** Forgets the calls so far, and refuses to finish those that are open. */
  reset(): void {
    for (const call of this.calls) if (!call.response.writableEnded) call.end("", "length");
    this.calls = [];
    this.#taken = 0;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
