import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    /** A folder that lasts for the test run, and holds the `streamproxy` binary. */
    scratch: string;
  }
}

/** Builds the binary once for all test files. */
export default function setup(project: TestProject): () => void {
  const scratch = mkdtempSync(join(tmpdir(), "streamproxy-web-"));
  execFileSync("go", ["build", "-o", scratch, "./cmd/streamproxy"], {
    cwd: join(project.config.root, ".."),
    stdio: "inherit",
  });
  project.provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
