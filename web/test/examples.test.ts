// The manual's examples, run in Chromium against the binary as it starts with no upstream.
import { afterAll, expect, test } from "vitest";
import { compileScript, parse } from "vue/compiler-sfc";
import { launch, openPage, Site } from "./support/browser.js";
import { blocks, example, mount } from "./support/examples.js";
import { startProxy } from "./support/servers.js";

const site = await Site.start();
const [browser, proxy] = await Promise.all([launch(), startProxy(["--allow-origin", site.url])]);
afterAll(async () => {
  await Promise.all([browser.close(), proxy.close()]);
  site.close();
});

const title = "Lemon and Brown Butter Gnocchi";

async function cook(heading: string) {
  const page = await openPage(browser, await site.publish(example(heading, proxy.url) + mount("Recipe")));
  await page.getByRole("button").click();
  return page;
}

test("React", async () => {
  const page = await cook("React");
  await page.getByText("plenty of black pepper. ✓").waitFor();
  expect(await page.textContent("h1")).toBe(title);
});

test("Vue", async () => {
  const { descriptor } = parse(example("Vue", proxy.url, blocks("docs/frontends.md", "vue")));
  const { content } = compileScript(descriptor, { id: "recipe", inlineTemplate: true, genDefaultAs: "Recipe" });
  const page = await openPage(
    browser,
    await site.publish(`${content}\nimport { createApp } from "vue"; createApp(Recipe).mount("main");`),
  );
  await page.getByText("plenty of black pepper. ✓").waitFor();
  expect(await page.textContent("h1")).toBe(title);
});

test("useObject", async () => {
  const page = await cook("useObject");
  await expect.poll(() => page.textContent("h1")).toBe(title);
});

test("After a reload", async () => {
  const page = await cook("After a reload");
  await page.getByText(title).waitFor();
  const methods: string[] = [];
  page.on("request", (request) => request.url().startsWith(proxy.url) && methods.push(request.method()));
  await page.reload();
  await page.getByText(`done {"title":"${title}"`).waitFor();
  expect(methods).toEqual(["GET"]);
});

test.concurrent.for(["A loop", "AG-UI", "EventSource"])("%s", async (heading, { expect }) => {
  const page = await browser.newPage();
  const lines: string[] = [];
  page.on("console", (message) => lines.push(message.text()));
  await page.goto(await site.publish(example(heading, proxy.url)));
  await expect.poll(() => lines.at(-1)).toContain(`done ${title}`);
  expect(lines.length).toBeGreaterThan(1);
});
