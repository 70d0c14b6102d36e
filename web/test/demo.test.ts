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
const says = (page: Page, text: string | RegExp) => expect.poll(() => page.innerText("#verdict")).toMatch(text);
const desktop = { viewport: { width: 1280, height: 800 } };
const phone = { viewport: { width: 390, height: 720 }, isMobile: true };

/** Reports whether all of an element is on the screen, and not scrolled out of its pane. */
const inView = (page: Page, selector: string) =>
  page.locator(selector).evaluate(
    (element) =>
      new Promise((resolve) => {
        new IntersectionObserver(([entry]) => resolve((entry?.intersectionRatio ?? 0) > 0.99)).observe(element);
      }),
  );

async function fast(scenario: string, options?: BrowserContextOptions, url = offline.url): Promise<Page> {
  const page = await openPage(browser, `${url}/#${scenario}`, options);
  await choose(page, "Fast");
  return page;
}

/** Runs a text and a schema in the playground. */
async function echo(page: Page, text: string, schema: string): Promise<void> {
  await page.getByLabel("Model text").fill(text);
  await page.getByLabel("JSON Schema").fill(schema);
  await press(page, "Run");
}

/** Opens the playground, and sends its prompt to the mock. */
async function ask(transport = "SSE", url = live.url, options?: BrowserContextOptions) {
  const page = await openPage(browser, `${url}/#playground`, options);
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
  ["messy", "done", "/rating", "★★★★☆coerced"],
  ["repair", "done", "/contacts/9/email", "jonas@foxglove.exampleRepaired: "],
  ["cutoff", "failed", "/sections/2/heading", "Start small"],
  ["tools", "done", "/3/arguments/units", "celsius"],
] as const)("the %s scenario ends as %s, and fits a phone", async ([scenario, status, path, text]) => {
  const page = await fast(scenario, phone);
  await reaches(page, status);
  expect(await field(page, path).textContent()).toContain(text);
  expect(await page.innerText("#origin")).toContain("Scripted");
  expect(await page.locator("[data-state=awaited], [data-state=growing]").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(await page.locator("#view").evaluate((view) => view.scrollWidth - view.clientWidth)).toBe(0);
  expect([await inView(page, "#stage"), await inView(page, "#verdict")]).toEqual([true, true]);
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
  expect(await field(page, "/ingredients/7/name").innerText()).toBe('"Parmesan, finely grated"');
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
    call.think("A browser bug.");
    call.write('{"title":"Saf');
    await expect.poll(states).toEqual(["growing", "awaited"]);
    const before = await bytes();

    await press(page, "Drop connection");
    call.write('ari","priority":"high",');
    await expect.poll(() => page.locator("#meters dd").last().innerText()).toBe("1×");
    await expect.poll(states).toEqual(["complete", "complete"]);
    expect(await page.locator("#raw pre").allInnerTexts()).toEqual([
      "A browser bug.",
      '{"title":"Safari","priority":"high",',
    ]);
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

test("a field is marked as soon as it is wrong, and then as it is repaired", async () => {
  const { page, call } = await ask();
  const ticket = {
    title: "A",
    priority: "low",
    estimate_hours: 1,
    labels: [],
    reporter: { name: "M", email: "m@example.com" },
  };
  call.write(JSON.stringify({ ...ticket, estimate_hours: 0 }).slice(0, -1));
  await expect.poll(() => field(page, "/estimate_hours").textContent()).toBe("fails the schema");
  call.end("}");
  await expect.poll(() => field(page, "/estimate_hours").textContent()).toMatch(/^Repairing: /);
  expect(await page.innerText("#raw .again")).toMatch(/attempt 2\n\/estimate_hours must be/);
  (await model.next()).end('{"estimate_hours": 1}');
  await expect.poll(() => field(page, "/estimate_hours").textContent()).toMatch(/^1Repaired: /);
  expect(await page.locator("#raw pre").count()).toBe(2);
  expect(await page.innerText("#origin")).toBe("Live from mock");
});

test("the playground keeps markup as text, and loads nothing from elsewhere", async () => {
  const page = await fast("playground");
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  await echo(page, `{"${markup}": ["${markup}", {"__proto__": 1}]}`, "");
  await page.locator("#view dt", { hasText: markup }).waitFor();
  await reaches(page, "done");
  expect(await page.locator("#view .text").allTextContents()).toEqual([`"${markup}"`, "1"]);
  expect(await page.locator("#stage img").count()).toBe(0);
  const origins = await page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => new URL(name).origin),
  );
  expect(new Set(origins)).toEqual(new Set([offline.url]));
  expect(await page.getByText("Ask the model").isVisible()).toBe(false);
});

test.for([desktop, phone])("at $viewport.width px, the growing field and the verdict stay in view", async (size) => {
  const { page, call } = await ask("SSE", live.url, size);
  call.write(`{"labels":[${'"label",'.repeat(40)}"la`);
  await expect.poll(() => inView(page, "[data-state=growing][data-path='/labels/40']")).toBe(true);
  expect(await inView(page, "#verdict")).toBe(true);
});

test.for([desktop, phone])("at $viewport.width px, the playground says what is wrong with a schema", async (size) => {
  const page = await fast("playground", size);
  await reaches(page, "done");
  expect(await inView(page, "#verdict")).toBe(true);
  await echo(page, "{}", '{"type": 7}');
  await says(page, "Failed (bad_request)");
  expect(await inView(page, "#verdict")).toBe(true);
});

test("what cannot run clears the last stream, and its error stays", async () => {
  const page = await fast("playground", {}, live.url);
  const shown = () => Promise.all(["#raw", "#view", "#status"].map((part) => page.innerText(part)));
  await reaches(page, "done");
  await echo(page, "{}", "{");
  await says(page, "The schema is not JSON");
  expect(await shown()).toEqual(["", "", ""]);

  await choose(page, "Messy output");
  await reaches(page, "done");
  await choose(page, "Playground");
  await says(page, "The schema is not JSON");
  expect(await shown()).toEqual(["", "", ""]);
  expect(await page.getByLabel("JSON Schema").getAttribute("aria-invalid")).toBe("true");

  await echo(page, " ", "");
  await says(page, "The model text is empty");
  await echo(page, "{}", "\uFEFF{}\r\n");
  await reaches(page, "done");
  await choose(page, "Ask the model");
  expect([...(await shown()), await page.innerText("#verdict")]).toEqual(["", "", "", ""]);
});

test("a failure lists all of its errors, and counts columns in characters", async () => {
  const page = await fast("playground");
  await echo(page, "{}", '{"required": ["a", "b", "c", "d", "e"]}');
  await says(page, "with 5 errors");
  expect(await page.locator("#verdict code").allInnerTexts()).toEqual(["/a", "/b", "/c", "/d", "/e"]);
  await echo(page, `[${"1,".repeat(120)}1]`, '{"items": {"minimum": 2}}');
  await says(page, "with 100 or more errors");
  await echo(page, '{"é語😀":1 @}', "");
  await says(page, "line 1, column 10");
});

test.for(["SSE", "WebSocket"])(
  "over %s, numbers keep their digits, in the text and in the schema",
  async (transport) => {
    const page = await fast("playground");
    await choose(page, transport);
    const numbers = ["1790123456789012345", "0.12345678901234567890123"];
    await echo(page, `{id: ${numbers[0]}, rates: [${numbers[1]}]}`, `{"properties": {"id": {"const": ${numbers[0]}}}}`);
    await expect.poll(() => page.locator("#view .text").allInnerTexts()).toEqual(numbers);
    await reaches(page, "done");
    await choose(page, "JSON");
    expect((await page.innerText("#view")).match(/[\d.]+/g)).toEqual(numbers);
    await echo(page, "{id: 1790123456789012345}", '{"properties": {"id": {"maximum": 1790123456789012344}}}');
    await says(page, /1 error.*1790123456789012344/s);
  },
);

test("each fix has its place, and the value can be read and copied as JSON", async () => {
  const page = await fast("playground", { permissions: ["clipboard-read", "clipboard-write"] });
  const properties = { due_on: { format: "date" }, n: { type: "integer" }, s: {}, limit: { type: "integer" } };
  await echo(page, `{"due_on": "3 March 2031", n: "3", "s": '3', "limit": null}`, JSON.stringify({ properties }));
  await says(page, "with 5 fixes");
  expect((await page.locator("#verdict .fix").allInnerTexts()).sort()).toEqual([
    "/due_on date format",
    "/limit no value",
    "/n bare key, coerced",
    "/s quotes",
  ]);
  expect(await page.locator("#view dt").allInnerTexts()).toEqual(Object.keys(properties));
  expect(await page.locator("#view .text").allInnerTexts()).toEqual(['"2031-03-03"', "3", '"3"', ""]);
  expect(await page.locator("#view .note").allInnerTexts()).toEqual([
    "date format",
    "bare key, coerced",
    "quotes",
    "no value",
  ]);

  const json = JSON.stringify({ due_on: "2031-03-03", n: 3, s: "3" }, null, 2);
  await press(page, "Copy");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(json);
  await page.evaluate(() => void Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await page.click("#copy");
  await expect.poll(() => page.evaluate(() => getSelection()?.toString().trim())).toBe(json);
});

test("the playground keeps its text and schema across a reload", async () => {
  const page = await fast("playground");
  await echo(page, "[7]", "");
  await page.reload();
  await reaches(page, "done");
  expect([await page.inputValue("#text"), await page.inputValue("#schema")]).toEqual(["[7]", ""]);
  expect(await field(page, "/0").innerText()).toBe("7");
});

test("the tab follows the address, and a lost server gets a plain message", async () => {
  const proxy = await startProxy();
  onTestFinished(proxy.close);
  const page = await fast("messy", {}, proxy.url);
  await page.goto(`${proxy.url}/#cutoff`);
  await says(page, "Failed (truncated)");
  expect(await page.getByRole("radio", { name: "Cut-off" }).isChecked()).toBe(true);
  await proxy.close();
  await press(page, "Run");
  await says(page, /^The server cannot be reached/);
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
  const guarded = await startProxy(["--api-key", `${key}é語`]);
  onTestFinished(guarded.close);
  const page = await fast("messy", {}, guarded.url);
  await choose(page, transport);
  await says(page, "unauthorized");
  expect(await page.innerText("#key-error")).toBe("");
  for (const wrong of ["wrong", "ключ🔑"]) {
    await page.getByLabel("API key").fill(wrong);
    await Promise.all([page.waitForResponse((response) => response.status() === 401), press(page, "Use key")]);
    await says(page, "unauthorized");
    expect(await page.innerText("#key-form")).toContain("That key is wrong");
    expect(await page.getByLabel("API key").isVisible()).toBe(true);
  }
  await page.getByLabel("API key").fill(`${key}é語`);
  await press(page, "Use key");
  await reaches(page, "done");
  expect(await page.getByLabel("API key").isVisible()).toBe(false);
});
