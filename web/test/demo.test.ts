import type { BrowserContextOptions, Page } from "playwright-core";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { launch, openPage } from "./support/browser.js";
import { Model } from "./support/model.js";
import { key } from "./support/recipe.js";
import { startProxy } from "./support/servers.js";

const [model, browser, offline] = await Promise.all([Model.start(), launch(), startProxy()]);
const live = await startProxy(["--upstream", model.url]);
afterEach(() => model.reset());
afterAll(async () => {
  await Promise.all([browser.close(), offline.close(), live.close()]);
  model.close();
});

const choose = (page: Page, name: string) => page.getByRole("radio", { name, exact: true }).check();
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const field = (page: Page, path: string) => page.locator(`[data-path="${path}"]`);
const reaches = (page: Page, status: string) => expect.poll(() => page.innerText("#status")).toBe(status);

async function fast(scenario: string, options?: BrowserContextOptions, url = offline.url): Promise<Page> {
  const page = await openPage(browser, `${url}/#${scenario}`, options);
  await choose(page, "Fast");
  return page;
}

/** Opens the playground, and sends its prompt to the mock. */
async function ask(transport = "SSE", url = live.url) {
  const page = await openPage(browser, `${url}/#playground`);
  await choose(page, "Ask the model");
  await choose(page, transport);
  await page.getByLabel("Model", { exact: true }).fill("mock");
  expect(model.calls.length).toBe(0);
  await press(page, "Run");
  return { page, call: await model.next() };
}

test.for([
  ["recipe", "done", "/minutes", "25 min"],
  ["table", "done", "/rows/0/total", "€107.40"],
  ["chinese", "done", "/title", "杭州两日慢游 🍵"],
  ["messy", "done", "/rating", "★★★★☆converted"],
  ["repair", "done", "/contacts/9/email", "jonas@foxglove.exampleRepaired: "],
  ["cutoff", "failed", "/sections/2/heading", "Start small"],
  ["tools", "done", "/3/arguments/units", "celsius"],
] as const)("the %s scenario ends as %s, and fits a phone", async ([scenario, status, path, text]) => {
  const page = await fast(scenario, { viewport: { width: 360, height: 740 }, isMobile: true });
  await reaches(page, status);
  expect(await field(page, path).textContent()).toContain(text);
  expect(await page.innerText("#origin")).toContain("Scripted");
  expect(await page.locator("[data-state=awaited], [data-state=growing]").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a scenario with no view of its own follows its schema, and names a real model", async () => {
  const page = await openPage(browser, "about:blank");
  await page.route("**/demo.json", async (route) => {
    const server = (await (await route.fetch()).json()) as { scenarios: object[] };
    const scenarios = [{ ...server.scenarios[0], name: "demo-new", title: "New", recorded: "some-model" }];
    await route.fulfill({ json: { ...server, scenarios } });
  });
  await page.goto(offline.url);
  await choose(page, "Fast");
  await reaches(page, "done");
  expect(await field(page, "/ingredients/7/name").innerText()).toBe("Parmesan, finely grated");
  expect(await page.innerText("#origin")).toBe("Recorded from some-model");
});

test.for(["SSE", "WebSocket"])(
  "over %s, fields go from skeleton to finished across a dropped connection",
  async (transport) => {
    const { page, call } = await ask(transport);
    const states = () =>
      Promise.all(["/title", "/priority"].map((path) => field(page, path).getAttribute("data-state")));
    const bytes = async () => Number((await page.locator("#meters dd").first().innerText()).replace(/\D/g, ""));
    expect(await states()).toEqual(["awaited", "awaited"]);
    call.write('{"title":"Saf');
    await expect.poll(states).toEqual(["growing", "awaited"]);
    const before = await bytes();

    await press(page, "Drop connection");
    call.write('ari","priority":"high",');
    await expect.poll(() => page.locator("#meters dd").last().innerText()).toBe("1×");
    await expect.poll(states).toEqual(["complete", "complete"]);
    expect(await page.innerText("#raw")).toBe('{"title":"Safari","priority":"high",');
    expect(await bytes()).toBeGreaterThan(before);

    await press(page, "Stop");
    await reaches(page, "stopped");
    await expect.poll(() => call.cancelled).toBe(true);
    expect(model.calls).toHaveLength(1);
  },
);

test.for([
  ["chat", "response_format.json_schema.schema"],
  ["responses", "text.format.schema"],
  ["anthropic", "output_config.format.schema"],
] as const)("a prompt and its schema reach a %s upstream", async ([dialect, place]) => {
  const proxy = await startProxy(["--upstream", model.url, "--dialect", dialect]);
  onTestFinished(proxy.close);
  const { call } = await ask("SSE", proxy.url);
  await proxy.close(); // or it would ask again, in the next test
  expect(call.body).toHaveProperty(`${place}.properties.title`);
  expect(JSON.stringify(call.body)).toContain("Write a ticket");
});

test("a repair shows on the field that it mends", async () => {
  const { page, call } = await ask();
  const ticket = {
    title: "A",
    priority: "low",
    estimate_hours: 1,
    labels: [],
    reporter: { name: "M", email: "m@example.com" },
  };
  call.end(JSON.stringify({ ...ticket, estimate_hours: 0 }));
  await expect.poll(() => field(page, "/estimate_hours").textContent()).toMatch(/^Repairing: /);
  (await model.next()).end(JSON.stringify(ticket));
  await expect.poll(() => field(page, "/estimate_hours").textContent()).toMatch(/^1Repaired: /);
  expect(await page.locator("#raw pre").count()).toBe(2);
  expect(await page.innerText("#origin")).toBe("Live from mock");
});

test("the playground keeps markup as text, and loads nothing from elsewhere", async () => {
  const page = await fast("playground");
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  await page.getByLabel("Model text").fill(`{"${markup}": ["${markup}", {"__proto__": 1}]}`);
  await page.getByLabel("JSON Schema").fill("");
  await press(page, "Run");
  await page.locator("#view dt", { hasText: markup }).waitFor();
  await reaches(page, "done");
  expect(await page.locator("#view .text").allTextContents()).toEqual([markup, "1"]);
  expect(await page.locator(".stage img").count()).toBe(0);
  const origins = await page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => new URL(name).origin),
  );
  expect(new Set(origins)).toEqual(new Set([offline.url]));
  expect(await page.getByText("Ask the model").isVisible()).toBe(false);
});

test("the playground says what is wrong with a schema or a text", async () => {
  const page = await fast("playground");
  await reaches(page, "done");
  const schema = page.getByLabel("JSON Schema");
  const verdict = () => page.innerText("#verdict");
  await schema.fill("{");
  await press(page, "Run");
  expect(await schema.evaluate((input: HTMLTextAreaElement) => input.validationMessage)).toContain("not JSON");
  await schema.fill('{"type": 7}');
  await press(page, "Run");
  await expect.poll(verdict).toContain("Failed (bad_request)");
  await schema.fill('{"required": ["due"]}');
  await press(page, "Run");
  await expect.poll(verdict).toMatch(/Failed \(invalid\).*\/due/s);
});

test("it works by keyboard", async () => {
  const page = await openPage(browser, offline.url);
  await page.getByRole("radio", { name: "Recipe card" }).waitFor();
  const type = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await type("Tab", "ArrowRight", "Tab", "Tab", "Tab", "Tab", "Tab", "ArrowLeft");
  await field(page, "/rows/0/id").getByText("A-").waitFor();
  await type("Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter");
  await reaches(page, "stopped");
});

test("it follows the system's colour scheme", async () => {
  const page = await openPage(browser, offline.url, { colorScheme: "light" });
  const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)?.[0]));
  expect(await red()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await red()).toBeLessThan(50);
});

test.for(["SSE", "WebSocket"])("over %s, it asks for the server's key", async (transport) => {
  const guarded = await startProxy(["--api-key", key]);
  onTestFinished(guarded.close);
  const page = await fast("messy", {}, guarded.url);
  await choose(page, transport);
  for (const attempt of ["wrong", key]) {
    await page.getByLabel("API key").fill(attempt);
    await press(page, "Use key");
  }
  await reaches(page, "done");
  expect(await page.getByLabel("API key").isVisible()).toBe(false);
});
