// Bundles src/ into static/demo.js, which is committed so that building the binary needs no Node.
// With --check, it fails if that file is not what it would write.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const web = join(import.meta.dirname, "..");
const target = join(web, "demo/static/demo.js");

const { outputFiles, metafile } = await build({
  absWorkingDir: web,
  entryPoints: ["demo/src/main.ts"],
  bundle: true,
  minify: true,
  lineLimit: 160,
  format: "esm",
  target: "es2022",
  metafile: true,
  write: false,
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((file) => /^node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []),
);
const notices = [...packages].map(
  (name) => `${name}\n\n${readFileSync(join(web, "node_modules", name, "LICENSE"), "utf8")}`,
);
const banner = `/*! Built from web/demo/src by "npm run build". It includes:\n\n${notices.join("\n")}*/\n`;
const bundle = banner + outputFiles.map((file) => file.text).join("");

if (!process.argv.includes("--check")) {
  writeFileSync(target, bundle);
} else if (readFileSync(target, "utf8").replaceAll("\r\n", "\n") !== bundle) {
  console.error('web/demo/static/demo.js is out of date: run "npm run build" in web/ and commit it.');
  process.exitCode = 1;
}
