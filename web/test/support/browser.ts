import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { build } from "esbuild";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { listen } from "./servers.js";

/** Starts the browser that CHROMIUM names, or else the one on PATH. */
export function launch(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find((file) => existsSync(file));
  if (!executablePath) throw new Error("no Chromium on PATH: install it, or set CHROMIUM to its path");
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"];
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...quiet] });
}

/** Opens a page for one test, which fails if the page throws or logs any error but a failed request. */
export async function openPage(browser: Browser, url: string, options?: BrowserContextOptions): Promise<Page> {
  const page = await browser.newPage(options);
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      errors.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Serves small applications, on an origin other than the proxy's. */
export class Site {
  url = "";
  readonly #scripts: string[] = [];
  readonly #server = createServer(({ url = "" }, response) => {
    const [, index, isScript] = /^\/(\d+)(\.js)?/.exec(url) ?? [];
    response.setHeader("Content-Type", `${isScript ? "text/javascript" : "text/html"}; charset=utf-8`);
    response.end(
      isScript
        ? this.#scripts[Number(index)]
        : `<!doctype html><main></main><script type="module" src="/${index}.js"></script>`,
    );
  });

  static async start(): Promise<Site> {
    const site = new Site();
    site.url = await listen(site.#server);
    return site;
  }

  /** Bundles a module with React's development build, and returns the URL of a page that runs it. */
  async publish(contents: string): Promise<string> {
    const web = join(import.meta.dirname, "../..");
    const { outputFiles } = await build({
      stdin: { contents, loader: "tsx", resolveDir: web, sourcefile: join(web, "page.tsx") },
      tsconfig: join(web, "tsconfig.json"),
      bundle: true,
      format: "esm",
      write: false,
    });
    return `${this.url}/${this.#scripts.push(outputFiles.map((file) => file.text).join("")) - 1}`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
