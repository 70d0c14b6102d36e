// The manual's invoice extractor and chat, with its own tasks, in Chromium and with a scripted model.
import { HttpAgent } from "@ag-ui/client";
import { execSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { launch, openPage, Site } from "./support/browser.js";
import { blocks, example, mount } from "./support/examples.js";
import { Model } from "./support/model.js";
import { key } from "./support/recipe.js";
import { scratchFolder, startProxy } from "./support/servers.js";

const project = scratchFolder();
symlinkSync(join(import.meta.dirname, "../node_modules"), join(project, "node_modules"), "junction");
writeFileSync(join(project, "invoice.ts"), example("A schema in Zod"));
execSync(example("A schema in Zod", "", blocks("docs/frontends.md", "sh")), { cwd: project });
const tasks = [
  example("A schema in Zod", "", blocks("docs/frontends.md", "yaml")),
  example("Conversations", "", blocks("docs/tasks.md", "yaml")),
].map((yaml) => `${yaml.replace("tasks:\n", "")}    public: true\n`);
const config = join(project, "streamproxy.yaml");
writeFileSync(config, `tasks:\n${tasks.join("")}`);

const [site, model, browser] = await Promise.all([Site.start(), Model.start(), launch()]);
const proxy = await startProxy([
  "--upstream",
  model.url,
  "--allow-origin",
  site.url,
  "--api-key",
  key,
  "--config",
  config,
]);
afterEach(() => model.reset());
afterAll(async () => {
  await Promise.all([browser.close(), proxy.close()]);
  site.close();
  model.close();
});

async function show(heading: string, component: string, transport: string) {
  const code = example(heading, proxy.url)
    .replace("./invoice.js", join(project, "invoice.ts"))
    .replace("task:", `transport: "${transport}", task:`);
  return openPage(browser, await site.publish(code + mount(component)));
}

test.for(["fetch", "websocket"])("An attachment, over %s", async (transport) => {
  const page = await show("An attachment", "Extractor", transport);
  const choose = (mimeType: string, buffer: Buffer) => page.setInputFiles("input", { name: "a", mimeType, buffer });
  const lines = () => page.locator("li").allTextContents();
  await choose("text/html", Buffer.from("<html>"));
  await expect.poll(() => page.textContent("h1")).toContain("has the type text/html");

  const pdf = Buffer.concat([Buffer.from("%PDF-1.4"), Buffer.alloc(300_000, "\xff\x00~", "latin1")]);
  await choose("application/pdf", pdf);
  const call = await model.next();
  expect(JSON.stringify(call.body).includes(`"data:application/pdf;base64,${pdf.toString("base64")}"`)).toBe(true);
  call.write('{"vendor":"Acme","lines":[{"item":"Tea","price":"two"},{"item":"Cup"},{"item":"Pot","price":9},');
  await expect.poll(lines).toEqual(["Tea …", "Cup …", "Pot 9.00"]);
  call.end("]}");
  const mended = ["Tea", "Cup", "Pot"].map((item, index) => ({ item, price: [2, 3, 9][index] }));
  (await model.next()).end(JSON.stringify({ vendor: "Acme", lines: mended }));
  await expect.poll(lines).toEqual(["Tea 2.00", "Cup 3.00", "Pot 9.00"]);
});

const question = "Umbrella in Oslo?";
const history = [
  { role: "system" },
  { role: "user", content: question },
  { role: "assistant", content: "I will look.", reasoning_content: "A tool knows.", tool_calls: [{ id: "c1" }] },
  { role: "tool", tool_call_id: "c1", content: '{"city":"Oslo","sky":"rain"}' },
];

test.for(["fetch", "websocket"])("A chat with a tool, over %s", async (transport) => {
  const page = await show("A chat with a tool", "Chat", transport);
  const said = () => page.locator("p").allTextContents();
  const say = (text: string) => page.fill("input", text).then(() => page.press("input", "Enter"));
  await say(question);
  const first = await model.next();
  first.think("A tool knows.");
  await expect.poll(said).toEqual([question, "A tool knows."]);
  first.write("I will look.");
  first.use("weather", '{"city":"Oslo"}');

  const second = await model.next();
  expect(second.body.messages).toMatchObject(history);
  second.write("Yes");
  await expect.poll(said).toEqual([question, "I will look.", "Yes"]);
  second.end(", it rains.");
  await expect.poll(said).toEqual([question, "I will look.", "Yes, it rains."]);
  await expect.poll(() => page.locator("p i").count()).toBe(0);
  expect(model.calls).toHaveLength(2);
});

test("an AG-UI agent gets messages, and posts back all that the next turn needs", async () => {
  const agent = new HttpAgent({
    url: `${proxy.url}/v1/tasks/assistant?format=ag-ui&reasoning=true`,
    initialMessages: [{ id: "u", role: "user", content: question }],
  });
  const contents = () => agent.messages.map(({ role, content }) => [role, content]);
  let running = agent.runAgent();
  const first = await model.next();
  first.think("A tool knows.");
  first.write("I will look.");
  await expect.poll(contents).toEqual([
    ["user", question],
    ["reasoning", "A tool knows."],
    ["assistant", "I will look."],
  ]);
  first.use("weather", "{city: 'Oslo'}");
  await running;
  expect(agent.messages[2]).toMatchObject({
    toolCalls: [{ id: "c1", function: { name: "weather", arguments: '{"city":"Oslo"}' } }],
  });

  agent.addMessage({ id: "t", role: "tool", toolCallId: "c1", content: '{"city":"Oslo","sky":"rain"}' });
  running = agent.runAgent();
  const second = await model.next();
  expect(second.body.messages).toMatchObject(history);
  second.write("No, I th");
  await expect.poll(() => agent.messages.at(-1)?.content).toBe("No, I th");
  second.response.end(); // the answer breaks off, so another takes its place
  (await model.next()).end("Yes.");
  await running;
  expect(contents().slice(3)).toEqual([
    ["tool", history[3]?.content],
    ["assistant", "Yes."],
  ]);
});
