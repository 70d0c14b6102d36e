// The server that one would write on the Vercel AI SDK to do the proxy's job, for bench/load to compare with.
//
//   node --import tsx bench/peer.ts --upstream URL [--listen HOST:PORT] [--format snapshot|text]
//
// It takes a Chat Completions body with a schema, posted to any path. With "snapshot" it answers
// with a server-sent event for each partial object, and with "text" as useObject expects. Either
// way the SDK parses the partials. Unlike the proxy, it does not validate against the schema.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, Output, streamText, type ModelMessage } from "ai";

interface Body {
  model: string;
  messages: ModelMessage[];
  response_format: { json_schema: { schema: object } };
}

const { upstream, listen, format } = parseArgs({
  options: {
    upstream: { type: "string" },
    listen: { type: "string", default: "127.0.0.1:8081" },
    format: { type: "string", default: "snapshot" },
  },
}).values;
if (!upstream || !["snapshot", "text"].includes(format)) throw new Error("give --upstream URL, and snapshot or text for --format");

const provider = createOpenAICompatible({ name: "upstream", baseURL: upstream, supportsStructuredOutputs: true });

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { model, messages, response_format } = (await json(request)) as Body;
  const caller = new AbortController();
  response.on("close", () => caller.abort());
  const output = Output.object({ schema: jsonSchema(response_format.json_schema.schema) });
  const result = streamText({ model: provider(model), messages, output, abortSignal: caller.signal });
  if (format === "text") {
    await result.pipeTextStreamToResponse(response);
    return;
  }
  response.setHeader("Content-Type", "text/event-stream");
  const send = async (event: string, value: unknown) => {
    const sent = response.write(`event: ${event}\ndata: ${JSON.stringify({ value })}\n\n`);
    if (!sent) await once(response, "drain", { signal: caller.signal });
  };
  for await (const partial of result.partialOutputStream) await send("partial", partial);
  await send("done", await result.output);
  response.end();
}

const { hostname, port } = new URL(`http://${listen}`);
createServer((request, response) => {
  if (request.method !== "POST") response.end("ready\n");
  else answer(request, response).catch(() => response.destroy());
}).listen(Number(port), hostname);
