// What the real proxy never sends, or sends only as time allows. The rest is in ../../test.
import { afterEach, expect, expectTypeOf, test, vi } from "vitest";
import { z } from "zod";
import { stream, type Options, type State } from "../src/index.js";

afterEach(() => vi.useRealTimers());

const headers = { "Content-Type": "text/event-stream" };
const event = (name: string, id: string | number, data: unknown) =>
  `id: ${id}\nevent: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
const start = event("start", 0, { id: "s" });
const root = (value: unknown) => event("patch", 1, { ops: [{ op: "add", path: "", value }], open: "" });
const done = (value: unknown) => event("done", "end", { value, attempts: 1 });

/** Returns a stream whose requests get these answers in turn, the last again and again. */
function answered<Input, Output>(answers: (() => Response)[], options: Options<Input, Output> = {}) {
  const requests: string[] = [];
  const fetch = (url: URL, { method = "GET" }: RequestInit) => {
    const count = requests.push(`${method} ${url.pathname}${url.search}`);
    return Promise.resolve(answers[Math.min(count, answers.length) - 1]?.() ?? Response.error());
  };
  return { requests, stream: stream({ url: "http://127.0.0.1/proxy/", task: "t", fetch, ...options }) };
}

const events =
  (...texts: string[]) =>
  () =>
    new Response(texts.join(""), { headers });

test("nothing is sent until there is a reader", async () => {
  const { requests, stream } = answered([events(start, root(1), done(1))]);
  await Promise.resolve();
  expect(requests).toEqual([]);
  await Promise.all([stream.result(), stream.result()]);
  expect(requests).toEqual(["POST /proxy/v1/tasks/t?format=patch"]);
});

test("events may be split at any byte, and unknown ones are passed over", async () => {
  const bytes = new TextEncoder().encode(
    start + ": beat\n\n" + event("novelty", 0, {}) + root("杭州 🍵") + done("杭州 🍵"),
  );
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      for (const byte of bytes) controller.enqueue(Uint8Array.of(byte));
    },
  });
  const { stream } = answered([() => new Response(body, { headers })]);
  await stream.result();
  expect(stream.state.value).toBe("杭州 🍵");
});

test("an ending releases the connection and the timers, even if the body stays open", async () => {
  vi.useFakeTimers();
  const cancel = vi.fn();
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(new TextEncoder().encode(start + done(1))),
    cancel,
  });
  await answered([() => new Response(body, { headers })]).stream.result();
  await vi.advanceTimersByTimeAsync(0);
  expect([cancel.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test("a clean close without an ending is resumed a bounded number of times, and is no success", async () => {
  vi.useFakeTimers();
  const { requests, stream } = answered([events(start, root({ a: 1 }), done({ a: 1 }).slice(0, -1)), events()]);
  const failure = expect(stream.result()).rejects.toMatchObject({ code: "network" });
  await vi.advanceTimersByTimeAsync(60_000);
  await failure;
  expect(stream.state).toMatchObject({ status: "failed", value: { a: 1 }, result: undefined });
  expect(requests.slice(1)).toEqual(Array(10).fill("GET /proxy/v1/streams/s?format=patch&after=1"));
  expect(vi.getTimerCount()).toBe(0);
});

test("a gateway's error is waited out while resuming, and progress renews the retries", async () => {
  const gateway = () => new Response("<h1>Bad Gateway</h1>", { status: 502 });
  const { stream } = answered([events(start), gateway, events(root(1)), gateway, events(done(1))], { retries: 2 });
  expect(await stream.result()).toMatchObject({ value: 1 });
});

test.for<[string, () => Response, object]>([
  ["closes before the id", events(), { code: "network" }],
  ["is a gateway's error", () => new Response("oops", { status: 502 }), { code: "rejected", status: 502 }],
  ["is a page", () => new Response("<!doctype html>"), { code: "protocol" }],
  ["has data that is no JSON", events(start, "event: patch\ndata: {\n\n"), { code: "protocol" }],
  [
    "has a patch that does not fit",
    events(start, event("patch", 1, { ops: [{ op: "remove", path: "/a" }] }), done(1)),
    { code: "protocol" },
  ],
])("a first answer that %s fails, with no second request", async ([, answer, failure]) => {
  const { requests, stream } = answered([answer]);
  await expect(stream.result()).rejects.toMatchObject(failure);
  expect(requests).toHaveLength(1);
});

test("states of a very wide object are spaced out, and none of it is lost", async () => {
  vi.useFakeTimers();
  let send: (text: string) => void = () => undefined;
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => (send = (text) => controller.enqueue(new TextEncoder().encode(text))),
  });
  const { stream } = answered([() => new Response(body, { headers })]);
  let states = 0;
  stream.subscribe(() => states++);
  send(start + root(Object.fromEntries(Array.from({ length: 10_000 }, (_, index) => [`old${index}`, 0]))));
  for (let index = 0; index < 1000; index++) {
    await vi.advanceTimersByTimeAsync(1);
    send(event("patch", index + 2, { ops: [{ op: "add", path: `/new${index}`, value: 0 }], open: "" }));
  }
  await vi.advanceTimersByTimeAsync(500);
  expect(states).toBeGreaterThan(2);
  expect(states).toBeLessThan(20);
  expect(Object.keys(stream.state.value as object)).toHaveLength(11_000);
});

test("the schema gives the types, and its output is the result", async () => {
  const schema = z.object({
    size: z.enum(["s", "m"]),
    rows: z.array(z.object({ at: z.string().transform((at) => at.length) })),
  });
  const value = { size: "s", rows: [{ at: "noon" }] };
  const { stream } = answered([events(start, root(value), done(value))], { schema });
  const result = await stream.result();
  expect([stream.state.value, result.value]).toEqual([value, { size: "s", rows: [{ at: 4 }] }]);

  type Value<Status> = Extract<typeof stream.state, { status: Status }>["value"];
  expectTypeOf(result.value.rows).toEqualTypeOf<{ at: number }[]>();
  expectTypeOf<Value<"done">>().toEqualTypeOf<{ size: "s" | "m"; rows: { at: string }[] }>();
  expectTypeOf<Value<"failed">>().toEqualTypeOf<{ size?: "s" | "m"; rows?: { at?: string }[] } | undefined>();
  expectTypeOf<State["value"]>().toBeUnknown();
});

test("a value that fails the caller's schema is a failure", async () => {
  const { stream } = answered([events(start, root({ "a/b": [1] }), done({ "a/b": [1] }))], {
    schema: z.object({ "a/b": z.array(z.string()) }),
  });
  await expect(stream.result()).rejects.toMatchObject({ code: "invalid", errors: [{ path: "/a~1b/0" }] });
});

test("faults stand for as long as their value is shown, which is past a reset", async () => {
  const patch = (value: unknown, invalid: string[]) =>
    event("patch", 1, { ops: [{ op: "add", path: "", value }], open: "", invalid });
  const first = [start, patch([{}], ["/0/price"]), event("reset", 2, {})];
  const failed = event("failed", "end", { code: "upstream" });
  for (const [more, invalid] of [
    ["", ["/0/price"]],
    [patch([{ price: 1 }, {}], ["/1/price"]), ["/1/price"]],
  ] as const) {
    const { stream } = answered([events(...first, more, failed)]);
    await stream.result().catch(() => undefined);
    expect([stream.state.invalid, stream.state.isComplete("/0")]).toEqual([invalid, more !== ""]);
  }
});

test("isComplete narrows a value to the type at its path", () => {
  interface Line {
    price: number;
    note?: string;
  }
  const { value, isComplete } = stream<{ lines: Line[]; by?: { name: string } }>({ id: "s" }).state;
  value?.lines?.forEach((line, index) => {
    expectTypeOf(line.price).toEqualTypeOf<number | undefined>();
    if (isComplete(["lines", index], line)) expectTypeOf(line.price).toBeNumber();
    if (isComplete(`/lines/${index}`, line)) expectTypeOf(line.price).toBeNumber();
    if (isComplete(String(index), line)) expectTypeOf(line.price).toEqualTypeOf<number | undefined>();
    if (!isComplete(["lines", index, "note"], line.note)) expectTypeOf(line.note).toEqualTypeOf<string | undefined>();
  });
  const by = value?.by;
  if (isComplete("/by", by)) expectTypeOf(by.name).toBeString();
  expect(isComplete("", value)).toBe(false);
});
