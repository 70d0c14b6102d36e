// The server that one would write on the Vercel AI SDK to do the proxy's job, for bench/load to compare with.
//
//   PORT=8081 UPSTREAM_URL=http://localhost:11434/v1 node --import tsx bench/peer.ts snapshot|text
//
// It takes a Chat Completions body with a schema, posted to any path. With "snapshot" it answers
// with a server-sent event for each partial object, and with "text" as useObject expects. Either
// way the SDK parses the partials. Unlike the proxy, it does not validate against the schema.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, Output, streamText, type ModelMessage } from "ai";

interface Body {
  model: string;
  messages: ModelMessage[];
  response_format: { json_schema: { schema: object } };
}

const { PORT: port, UPSTREAM_URL: upstream } = process.env;
const format = process.argv[2];
if (!port || !upstream || (format !== "snapshot" && format !== "text")) {
  throw new Error("set PORT and UPSTREAM_URL, and give snapshot or text as the argument");
}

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

createServer((request, response) => {
  answer(request, response).catch(() => response.destroy());
}).listen(Number(port), "127.0.0.1");
