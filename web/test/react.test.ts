import { useStream } from "@streamproxy/client/react";
import { createElement } from "react";
import { renderToString } from "react-dom/server";
import { afterAll, afterEach, expect, test } from "vitest";
import { launch, openPage, Site } from "./support/browser.js";
import { Model } from "./support/model.js";
import { startProxy } from "./support/servers.js";

const [site, model, browser] = await Promise.all([Site.start(), Model.start(), launch()]);
const proxy = await startProxy(["--upstream", model.url, "--allow-origin", site.url]);
const app = await site.publish('import "./test/pages/hook.tsx";');
afterEach(() => model.reset());
afterAll(async () => {
  await Promise.all([browser.close(), proxy.close()]);
  site.close();
  model.close();
});

/** Opens the page, and streams one row and half of another. */
async function begin(query = "") {
  const page = await openPage(browser, `${app}?proxy=${proxy.url}&${query}`);
  const rows = () => page.locator("li").allTextContents();
  const status = () => page.textContent("output");
  const call = await model.next();
  call.write('{"rows":[{"name":"Ada"},{"name":"Gr');
  await expect.poll(rows).toEqual(["Ada", "Gr"]);
  return { page, call, rows, status };
}

test.for(["fetch", "websocket", "guarded", "follow"])(
  "StrictMode makes one call, and a finished row renders no more (%s)",
  async (query) => {
    const { page, call, rows, status } = await begin(query);
    const renders = () => page.locator("li").evaluateAll((items) => items.map((item) => Number(item.dataset.renders)));
    await expect.poll(renders).not.toContain(NaN);
    const [first = NaN, second = NaN] = await renders();
    call.end('ace"}]}');
    await expect.poll(status).toBe("done");
    expect(await rows()).toEqual(["Ada", "Grace"]);
    await expect.poll(renders).toEqual([first, second + 1]);
    expect(model.calls).toHaveLength(1);
  },
);

test("a failure is the hook's error", async () => {
  const { call, status } = await begin();
  call.end("", "length");
  await expect.poll(status).toBe("truncated");
});

test("stop cancels the call and keeps the rows", async () => {
  const { page, call, rows, status } = await begin();
  await page.getByText("Stop").click();
  await expect.poll(() => call.cancelled).toBe(true);
  expect([await status(), await rows()]).toEqual(["stopped", ["Ada", "Gr"]]);
});

test("a new submit cancels the last, and so does unmounting", async () => {
  const { page, call, rows } = await begin();
  await page.getByText("Again").click();
  const second = await model.next();
  second.write('{"rows":[{"name":"Linus');
  await expect.poll(rows).toEqual(["Linus"]);
  await expect.poll(() => call.cancelled).toBe(true);
  expect(second.cancelled).toBe(false);
  await page.getByText("Unmount").click();
  await expect.poll(() => second.cancelled).toBe(true);
});

test("on a server, the hook renders as idle", () => {
  expect(
    renderToString(
      createElement(function Status() {
        return useStream().status;
      }),
    ),
  ).toBe("idle");
});
