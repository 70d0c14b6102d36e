import { join } from "node:path";
import { defineConfig } from "vitest/config";

const source = (file: string) => join(import.meta.dirname, "client/src", file);

export default defineConfig({
  resolve: { alias: { "@streamproxy/client/react": source("react.ts"), "@streamproxy/client": source("index.ts") } },
  test: {
    globalSetup: "test/support/binary.ts",
    execArgv: "WebSocket" in globalThis ? [] : ["--experimental-websocket"],
    maxWorkers: 2,
    // Bounds on a hang, not on speed.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
  },
});
