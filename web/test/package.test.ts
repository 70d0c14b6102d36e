import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { example, examples } from "./support/examples.js";
import { scratchFolder, startProxy } from "./support/servers.js";

const web = join(import.meta.dirname, "..");
const installed = (name: string) => join(web, "node_modules", name);

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, { cwd }).catch((error: unknown) => {
    throw new Error(`${String(error)}\n${(error as { stdout: string }).stdout}`);
  });
  return stdout;
}

test("the packed client installs, runs without React, and type-checks the manual's examples", async () => {
  const project = scratchFolder();
  const write = (name: string, text: string) => writeFileSync(join(project, name), text);
  await run(web, "npm", "pack", "-w", "client", "--pack-destination", project);
  await run(project, "npm", "pack", "--ignore-scripts", installed("eventsource-parser"));
  const [parser, client] = readdirSync(project)
    .sort()
    .map((file) => `./${file}`) as [string, string];
  // The override spares the network, and takes effect only if the package declares its dependency.
  write("package.json", JSON.stringify({ type: "module", overrides: { "eventsource-parser": parser } }));
  await run(project, "npm", "install", "--offline", client);
  expect(readdirSync(join(project, "node_modules")).sort()).toEqual([
    ".package-lock.json",
    "@streamproxy",
    "eventsource-parser",
  ]);
  expect(readdirSync(join(project, "node_modules/@streamproxy/client")).sort()).toEqual([
    "LICENSE",
    "README.md",
    "dist",
    "package.json",
  ]);

  const proxy = await startProxy();
  onTestFinished(proxy.close);
  write("main.js", example("@streamproxy/client", proxy.url));
  expect(await run(project, process.execPath, "main.js")).toContain("plenty of black pepper.");

  for (const name of ["zod", "react", "@types/react", "@ai-sdk/react", "@ag-ui/client"]) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(installed(name), link, "junction");
  }
  [...examples.values()].forEach((code, index) => write(`example${index}.tsx`, code));
  write("invoice.ts", example("A schema in Zod"));
  write(
    "mistake.tsx",
    `${example("A loop", "")}\n// @ts-expect-error: the schema has no such key\nrecipe.state.value?.titel;`,
  );
  const options = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    jsx: "react-jsx",
    target: "ES2022",
    module: "NodeNext",
  };
  write("tsconfig.json", JSON.stringify({ compilerOptions: options }));
  await run(project, process.execPath, installed("typescript/bin/tsc"));
});
