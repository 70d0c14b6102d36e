// Other people's clients, unmodified, against the formats that are made for them.
import { HttpAgent } from "@ag-ui/client";
import { afterAll, afterEach, describe, expect, onTestFinished, test } from "vitest";
import { launch, openPage, Site } from "./support/browser.js";
import { Model } from "./support/model.js";
import { config, key } from "./support/recipe.js";
import { Relay, startNginx, startProxy } from "./support/servers.js";

const [site, model, browser] = await Promise.all([Site.start(), Model.start(), launch()]);
const chat = { ...config.tasks.recipe, prompt: "{{.dish}}{{range .messages}}, {{.content}}{{end}}" };
const proxy = await startProxy(["--upstream", model.url, "--allow-origin", site.url, "--api-key", key], {
  tasks: { ...config.tasks, chat },
});
const nginx = await startNginx(proxy.url);
afterEach(() => model.reset());
afterAll(async () => {
  await Promise.all([browser.close(), proxy.close(), nginx.close()]);
  site.close();
  model.close();
});

const soup = { title: "Soup", minutes: 5, steps: ["Chop", "Boil"] };
const half = { text: '{"title":"Soup","minutes":5,"steps":["Chop","Bo', value: { ...soup, steps: ["Chop", "Bo"] } };
const mistyped = JSON.stringify({ ...soup, minutes: "a few" });

const useObjectPage = await site.publish('import "./test/pages/use-object.tsx";');

describe.for([
  ["directly", proxy],
  ["behind nginx", nginx],
] as const)("useObject, %s", ([, { url }]) => {
  async function submit() {
    const page = await openPage(browser, `${useObjectPage}?proxy=${url}`);
    await page.getByRole("button").click();
    const hook = async () =>
      JSON.parse(await page.innerText("output")) as { object?: unknown; error?: string; finish?: object };
    return { hook, call: await model.next() };
  }

  test("shows partials of fenced text, and finishes", async () => {
    const { hook, call } = await submit();
    call.write("Sure!\n```json\n" + half.text);
    await expect.poll(hook).toEqual({ object: half.value, isLoading: true });
    call.end('il",]}\n```');
    await expect.poll(hook).toEqual({ object: soup, isLoading: false, finish: { object: soup } });
  });

  test("never shows a mistyped field, and gets its repair", async () => {
    const { hook, call } = await submit();
    call.end(mistyped);
    await expect.poll(async () => (await hook()).object).toEqual({ ...soup, minutes: undefined });
    (await model.next()).end(JSON.stringify(soup));
    await expect.poll(hook).toEqual({ object: soup, isLoading: false, finish: { object: soup } });
  });

  test.for([
    ["in a string", half.text],
    ["between values", '{"title":"Soup","minutes":5,"steps":["Chop","Bo"]'],
  ] as const)("gets an error for text cut off %s, though it would pass the schema if closed", async ([, text]) => {
    const { hook, call } = await submit();
    call.write(text);
    await expect.poll(hook).toEqual({ object: half.value, isLoading: true });
    call.end("", "length");
    await expect.poll(hook).toMatchObject({ isLoading: false });
    const { error, finish } = await hook();
    expect({ error, finish }).toEqual({ error: "network error", finish: undefined });
  });

  test("gets the cause of a failure that comes before the first byte", async () => {
    const { hook, call } = await submit();
    call.end("", "content_filter");
    await expect.poll(async () => (await hook()).error).toContain('"code":"refused"');
  });
});

describe("HttpAgent", () => {
  async function run() {
    const agent = new HttpAgent({
      url: `${proxy.url}/v1/tasks/chat?format=ag-ui`,
      initialMessages: [{ id: "1", role: "user", content: "no onions" }],
    });
    const events: object[] = [];
    const ending = agent.runAgent(
      { forwardedProps: { dish: "soup" } },
      { onEvent: ({ event }) => void events.push(event) },
    );
    return { agent, events, ending, state: () => agent.state as unknown, call: await model.next() };
  }

  test("gives the task its properties and messages, and gets a growing state", async () => {
    const { call, state, ending } = await run();
    expect(call.body.messages.at(-1)?.content).toBe("soup, no onions");
    call.write(half.text);
    await expect.poll(state).toEqual(half.value);
    call.write("i");
    await expect.poll(state).toEqual({ ...soup, steps: ["Chop", "Boi"] });
    call.end('l"]}');
    expect([(await ending).result, state()]).toEqual([soup, soup]);
  });

  test("hears of a repair, and ends with its outcome", async () => {
    const { call, state, events, ending } = await run();
    call.end(mistyped);
    (await model.next()).end(JSON.stringify(soup));
    expect([(await ending).result, state()]).toEqual([soup, soup]);
    expect(events).toContainEqual(expect.objectContaining({ type: "CUSTOM", name: "repair" }));
  });

  test("gets a failure as RUN_ERROR", async () => {
    const { call, events, ending } = await run();
    call.end(half.text, "length");
    expect((await ending).result).toBeUndefined();
    expect(events.at(-1)).toMatchObject({ type: "RUN_ERROR", code: "truncated" });
  });
});

test("an EventSource reads a detached stream with no key, resumes by itself, and stops after the ending", async () => {
  const relay = await Relay.start(proxy.url);
  onTestFinished(() => relay.close());
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${key}` };
  const started = await fetch(`${proxy.url}/v1/tasks/secret?detach=true`, {
    method: "POST",
    headers,
    body: '{"dish":"soup"}',
  });
  const { url } = (await started.json()) as { url: string };
  const page = await openPage(browser, await site.publish(""));
  const reader = await page.evaluateHandle((url) => {
    const source = new EventSource(url);
    const events: { type: string; value: unknown }[] = [];
    for (const type of ["start", "partial", "done", "failed"]) {
      source.addEventListener(type, ({ data }) =>
        events.push({ type, value: (JSON.parse(data as string) as { value: unknown }).value }),
      );
    }
    return { source, events };
  }, relay.url + url);
  const events = () => reader.evaluate(({ events }) => events);

  const call = await model.next();
  call.write(half.text);
  await expect.poll(events).toContainEqual({ type: "partial", value: half.value });
  relay.cut();
  call.end('il"]}');
  await expect.poll(() => reader.evaluate(({ source }) => source.readyState === source.CLOSED)).toBe(true);
  expect((await events()).filter(({ type }) => type !== "partial")).toEqual([
    { type: "start" },
    { type: "done", value: soup },
  ]);
  expect(model.calls).toHaveLength(1);
});
