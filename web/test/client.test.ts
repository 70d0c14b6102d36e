import { stream, StreamError, type Options, type Source, type State, type Stream } from "@streamproxy/client";
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { reactive, ref } from "vue";
import { Model } from "./support/model.js";
import { config, key, Recipe } from "./support/recipe.js";
import { Relay, startProxy } from "./support/servers.js";

const model = await Model.start();
const proxy = await startProxy(["--upstream", model.url], config);
const guarded = await startProxy(["--upstream", model.url, "--api-key", key], config);
let relay: Relay;

beforeEach(async () => {
  relay = await Relay.start(proxy.url);
});
afterEach(() => {
  relay.close();
  model.reset();
});
afterAll(async () => {
  await Promise.all([proxy.close(), guarded.close()]);
  model.close();
});

const recipe = { task: "recipe", input: { dish: "soup" } };
const anyJSON = { request: { model: "mock", messages: [{ role: "user", content: "Any JSON." }] } };
const soup = { title: "Soup", steps: ["Chop", "Boil"] };
const [firstHalf, secondHalf] = ['{"title":"Soup","steps":["Chop","Bo', 'il"]}'];

function reaches(stream: Stream, state: Partial<Record<keyof State, unknown>>): Promise<void> {
  return expect.poll(() => stream.state).toMatchObject(state);
}

describe.for(["fetch", "websocket"] as const)("over %s", (transport) => {
  /** Returns a stream that has a reader until the test ends. */
  function open(options: Source & Options): Stream {
    const opened = stream({ url: relay.url, transport, ...options });
    onTestFinished(opened.subscribe(() => undefined));
    return opened;
  }

  /** Starts a stream, and brings it to the middle of its second step. */
  async function halfway(options: Partial<Source> & Options = {}) {
    const opened = open({ ...recipe, ...options });
    const call = await model.next();
    call.write(firstHalf);
    await reaches(opened, { value: { steps: ["Chop", "Bo"] } });
    return { stream: opened, call };
  }

  test("a task grows to its result", async () => {
    const { stream, call } = await halfway({ schema: Recipe });
    expect(call.body.messages.at(-1)?.content).toBe("Write a recipe for soup.");
    const partial = stream.state;
    call.end(secondHalf);
    expect(await stream.result()).toMatchObject({ value: soup, attempts: 1 });

    const paths = ["", "/title", "/minutes", "/steps", ["steps", 0], ["steps", 1], "/steps/2"];
    expect(partial).toMatchObject({ status: "streaming", open: "/steps/1", value: { steps: ["Chop", "Bo"] } });
    expect(paths.filter(partial.isComplete)).toEqual(["/title", ["steps", 0]]);
    expect(paths.filter((path) => !stream.state.isComplete(path))).toEqual(["/minutes", "/steps/2"]);
    expect(stream.state).toMatchObject({ status: "done", value: soup });
  });

  test("a repair names its field, which is not complete until it is mended", async () => {
    const repaired = open({ task: "secret", input: { dish: "soup" }, raw: true });
    const answers = ['{"title":[],"steps":["Chop","Boil"]}', JSON.stringify(soup)] as const;
    (await model.next()).end(answers[0]);
    await reaches(repaired, { status: "repairing", repair: { attempt: 2, errors: [{ path: "/title" }] } });
    expect(["", "/title", "/steps"].filter(repaired.state.isComplete)).toEqual(["/steps"]);
    (await model.next()).end(answers[1]);
    await reaches(repaired, { status: "done", value: soup, result: { attempts: 2 }, raw: answers });
    expect(repaired.state.isComplete("")).toBe(true);
  });

  test("what holds a wrong or missing value is not complete, also after resuming and to a late follower", async () => {
    const opened = open(recipe);
    const call = await model.next();
    call.write('{"title":"Soup","steps":[');
    await reaches(opened, { value: { steps: [] } });
    relay.cut();
    call.write('"Chop",{}],');
    await reaches(opened, { open: "", invalid: ["/steps/1"] });
    const follower = open({ id: opened.state.id ?? "" });
    await reaches(follower, { open: "", invalid: ["/steps/1"] });
    const faulty = opened.state;
    call.end('"minutes":5}');
    (await model.next()).end(JSON.stringify({ ...soup, minutes: 5 }));
    await reaches(opened, { status: "done", invalid: [] });
    expect(["/title", "/steps", "/steps/0"].filter(faulty.isComplete)).toEqual(["/title", "/steps/0"]);
    expect(opened.state.isComplete("/steps")).toBe(true);
  });

  test("reasoning arrives once, across resuming and attempts", async () => {
    const opened = open({ ...anyJSON, reasoning: true });
    const call = await model.next();
    call.think("Let me ");
    await reaches(opened, { status: "streaming", reasoning: "Let me " });
    relay.cut();
    call.think("see.");
    call.end("No JSON.");
    const again = await model.next();
    again.think("Oh.");
    again.end("{}");
    await reaches(opened, { status: "done", reasoning: "Let me see.\n\nOh." });
  });

  test("a big number keeps its digits or fails its own stream, and is never another number", async () => {
    const streams = [];
    for (const bigNumber of [undefined, BigInt]) {
      streams.push({ stream: open({ ...anyJSON, bigNumber }), call: await model.next() });
    }
    const endings = Promise.allSettled(streams.map(({ stream }) => stream.result()));
    for (const { call } of streams) call.end('{"id":1790123456789012345}');
    const value = { id: 1790123456789012345n };
    expect(await endings).toMatchObject([{ reason: { code: "big_number" } }, { value: { value } }]);
    expect(streams.map(({ stream }) => (stream.state.value as { id?: unknown } | undefined)?.id)).toEqual([
      undefined,
      value.id,
    ]);
  });

  test.for([13_000, 1_000_000])("an input of %d bytes, which is too large, is refused as that", async (size) => {
    const small = await startProxy(["--upstream", model.url, "--max-request", "3KB"], config);
    onTestFinished(small.close);
    const opened = open({ url: small.url, task: "secret", input: { dish: "x".repeat(size) } });
    await reaches(opened, { error: { code: "rejected", reason: "too_large" } });
  });

  test("a stream works inside Vue's proxies", async () => {
    const held = ref(stream({ url: relay.url, transport, ...recipe }));
    void model.next().then((call) => call.end(firstHalf + secondHalf));
    for await (const state of held.value) expect(state.error).toBeUndefined();
    expect(reactive(held.value.state).isComplete("/steps")).toBe(true);
    expect((await held.value.result()).value).toEqual(soup);
  });

  test("a loop sees the failed state, and then throws", async () => {
    void model.next().then((call) => call.end(firstHalf, "length"));
    let last: State | undefined;
    const loop = async () => {
      for await (const state of stream({ url: relay.url, transport, ...recipe })) last = state;
    };
    await expect(loop()).rejects.toBeInstanceOf(StreamError);
    expect(last).toMatchObject({
      status: "failed",
      value: { title: "Soup" },
      error: { code: "truncated", attempts: 1 },
    });
    expect(last?.isComplete("/steps/1")).toBe(false);
  });

  test("__proto__ arrives as plain data", async () => {
    const opened = open(anyJSON);
    const call = await model.next();
    call.write('{"a":1,');
    await reaches(opened, { value: { a: 1 } });
    call.end('"__proto__":{"admin":true}}');
    await opened.result();
    expect(JSON.stringify(opened.state.value)).toBe('{"a":1,"__proto__":{"admin":true}}');
  });

  test("the patches of every scenario add up to its ending", async () => {
    const { scenarios } = (await (await fetch(`${proxy.url}/demo.json`)).json()) as {
      scenarios: { request: object }[];
    };
    expect(scenarios.length).toBeGreaterThan(0);
    for (const { request } of scenarios) {
      const opened = open({ request: { ...request, replay_speed: 50 }, upstream: "demo" });
      const ending = await opened.result().then(
        ({ value }) => value,
        (error: unknown) => (error as StreamError).partial,
      );
      expect(opened.state.value).toEqual(ending);
    }
  });

  test.for(["cut", "freeze"] as const)("after a %s it resumes, with no second call to the model", async (fault) => {
    const { stream, call } = await halfway({
      task: "secret",
      raw: true,
      silence: fault === "freeze" ? 3000 : undefined,
    });
    const before = stream.state.value;
    relay[fault]();
    call.write("i");
    await reaches(stream, { reconnecting: false, value: { steps: ["Chop", "Boi"] } });
    relay.cut();
    call.end('l"]}');
    await reaches(stream, { status: "done", value: soup, raw: [firstHalf + secondHalf] });
    expect(before).toEqual({ title: "Soup", steps: ["Chop", "Bo"] });
    expect(model.calls).toHaveLength(1);
  });

  test("it says that it is reconnecting only while it is", async () => {
    const { stream } = await halfway();
    relay.backend = undefined;
    relay.cut();
    await reaches(stream, { status: "streaming", reconnecting: true });
    relay.backend = proxy.url;
    await reaches(stream, { status: "streaming", reconnecting: false });
  });

  test("it gives up when the proxy stays away", async () => {
    const { stream } = await halfway({ retries: 2 });
    relay.backend = undefined;
    relay.cut();
    await reaches(stream, {
      status: "failed",
      reconnecting: false,
      error: { code: "network" },
      value: { title: "Soup" },
    });
  });

  test("a stream that the proxy no longer has is lost", async () => {
    const { stream } = await halfway();
    relay.backend = guarded.url;
    relay.cut();
    await reaches(stream, { status: "failed", error: { code: "lost" } });
  });

  test("stop cancels the model's call for every reader, and keeps the value", async () => {
    const { stream, call } = await halfway();
    const follower = open({ id: String(stream.state.id) });
    await reaches(follower, { value: stream.state.value });
    stream.stop();
    expect(stream.state).toMatchObject({ status: "stopped", value: { title: "Soup" } });
    await expect(stream.result()).rejects.toMatchObject({ code: "cancelled" });
    await reaches(follower, { status: "failed", error: { code: "cancelled" } });
    await expect.poll(() => call.cancelled).toBe(true);
  });

  test("a signal that aborts before the id is known still cancels", async () => {
    const controller = new AbortController();
    const statuses: [string | undefined, number][] = [];
    const watched = async (url: URL, init: RequestInit) => {
      const response = await fetch(url, init);
      statuses.push([init.method, response.status]);
      return response;
    };
    const request = { ...anyJSON.request, model: "demo-table" }; // the mock might get its call after the test
    const opened = open({ request, upstream: "demo", signal: controller.signal, fetch: watched });
    controller.abort();
    expect(opened.state).toMatchObject({ status: "stopped", id: undefined });
    await expect.poll(() => statuses).toContainEqual(["DELETE", 204]);
  });

  test("leaving a loop cancels a stream that it started, but not one that it follows", async () => {
    const own = stream({ url: relay.url, transport, ...recipe });
    void model.next().then((call) => call.write(firstHalf));
    for await (const { id = "", value } of own) {
      if (value === undefined) continue;
      for await (const followed of stream({ url: relay.url, transport, id })) if (followed.value) break;
      model.calls[0]?.write("i");
      await reaches(own, { status: "streaming", value: { steps: ["Chop", "Boi"] } });
      break;
    }
    await reaches(own, { status: "stopped" });
    await expect.poll(() => model.calls[0]?.cancelled).toBe(true);
  });

  test("an id is enough to read a stream that has ended, and wins over a task", async () => {
    const { stream, call } = await halfway();
    call.end(secondHalf);
    await stream.result();
    await reaches(open({ ...recipe, id: String(stream.state.id) }), { status: "done", value: soup });
    expect(model.calls).toHaveLength(1);
  });

  test.for<[Source, string]>([
    [{ id: "unknown" }, "not_found"],
    [{ request: { model: "mock" } }, "bad_request"],
  ])("%j is rejected as %s", async ([source, reason]) => {
    await expect(open(source).result()).rejects.toMatchObject({ code: "rejected", reason });
  });

  test("a server with a key wants it, except for a public task", async () => {
    relay.backend = guarded.url;
    await expect(open(anyJSON).result()).rejects.toMatchObject({ code: "rejected", reason: "unauthorized" });
    for (const options of [recipe, { ...anyJSON, headers: { Authorization: `Bearer ${key}` } }]) {
      const opened = open(options);
      (await model.next()).end(JSON.stringify(soup));
      await reaches(opened, { status: "done", value: soup });
    }
  });
});

test("streams share one WebSocket, which closes with the last of them", async () => {
  const results = Array.from({ length: 10 }, (_, dish) =>
    stream({ url: relay.url, transport: "websocket", ...recipe, input: { dish } }).result(),
  );
  for (const call of await Promise.all(results.map(() => model.next()))) {
    call.end(JSON.stringify({ title: call.body.messages.at(-1)?.content, steps: [] }));
  }
  expect(await Promise.all(results)).toMatchObject(
    results.map((_, dish) => ({ value: { title: `Write a recipe for ${dish}.` } })),
  );
  expect(relay.connections).toBe(1);
  await expect.poll(() => relay.sockets.size).toBe(0);
});
