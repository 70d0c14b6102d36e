// Compares the CPU time of the client with that of useObject's parsing, on the same documents and tokens.
//
//   npm run bench [-- [--kb 64]... [--shape records]...]
//
// The client does all of its work: it reads a response that has a chunk for each event, frames and
// applies the patches, and hands its states to a loop. A virtual clock gives it 50 tokens a second.
// For useObject only the two calls that it makes for each chunk are timed. Their cost is quadratic,
// so it is taken at evenly spaced tokens and scaled. React's rendering is left out of both.
import { deepStrictEqual } from "node:assert";
import { parseArgs } from "node:util";
import { stream } from "@streamproxy/client";
import { isDeepEqualData, parsePartialJson } from "ai";
import { patchEvents, shapes, sized, tokenEnds } from "./documents.js";

const millisecondsPerToken = 20;
const samples = 100;

let now = 0;
let timer: { at: number; run: () => void } | undefined; // the client sets one at a time
Object.assign(globalThis, { setTimeout: (run: () => void, delay: number) => (timer = { at: now + delay, run }) });

function advance(): void {
  now += millisecondsPerToken;
  if (!timer || timer.at > now) return;
  const { run } = timer;
  timer = undefined;
  run();
}

async function cpuMilliseconds(work: () => Promise<void>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function timeClient(document: unknown): Promise<{ time: number; states: number }> {
  const ending = `event: done\ndata: ${JSON.stringify({ value: document })}\n\n`;
  const chunks = [...patchEvents(document), ending].map((event) => event && Buffer.from(event)).values();
  const pull = async (controller: ReadableStreamDefaultController) => {
    await Promise.resolve(); // lets the loop below take the last state
    for (let next = chunks.next(); !next.done; next = chunks.next()) {
      advance();
      if (next.value) {
        controller.enqueue(next.value);
        return;
      }
    }
  };
  const response = new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), {
    headers: { "Content-Type": "text/event-stream" },
  });
  let states = 0;
  let last: unknown;
  const time = await cpuMilliseconds(async () => {
    for await (const { value } of stream({
      url: "http://127.0.0.1",
      task: "bench",
      fetch: () => Promise.resolve(response),
    })) {
      last = value;
      states++;
    }
  });
  deepStrictEqual(last, document);
  return { time, states };
}

async function timeUseObject(document: unknown): Promise<number> {
  const text = JSON.stringify(document);
  const ends = tokenEnds(text);
  let time = 0;
  for (let sample = 0; sample < samples; sample++) {
    const token = Math.floor(((sample + 0.5) * ends.length) / samples);
    const { value: latest } = await parsePartialJson(text.slice(0, ends[token - 1]));
    time += await cpuMilliseconds(async () => {
      isDeepEqualData(latest, (await parsePartialJson(text.slice(0, ends[token]))).value);
    });
  }
  return (time * ends.length) / samples;
}

const { values: chosen } = parseArgs({
  options: {
    kb: { type: "string", multiple: true, default: ["2", "16", "64", "640"] },
    shape: { type: "string", multiple: true, default: Object.keys(shapes) },
  },
});
for (const shape of Object.values(shapes)) {
  const warmUp = sized(shape, 16 * 1024);
  await timeClient(warmUp);
  await timeUseObject(warmUp);
}
console.log("| Shape | KB | Tokens | States | Client, ms | useObject, ms | Ratio |\n|---|--:|--:|--:|--:|--:|--:|");
for (const size of chosen.kb.map(Number)) {
  for (const [name, shape] of Object.entries(shapes).filter(([name]) => chosen.shape.includes(name))) {
    const document = sized(shape, size * 1024);
    const { time, states } = await timeClient(document);
    const peer = await timeUseObject(document);
    const tokens = tokenEnds(JSON.stringify(document)).length;
    console.log(
      `| ${[name, size, tokens, states, time.toFixed(1), peer.toFixed(1), (peer / time).toFixed(1)].join(" | ")} |`,
    );
  }
}
