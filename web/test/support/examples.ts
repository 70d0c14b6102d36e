import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The TypeScript blocks of the manual, each under the heading that it follows. */
export const examples = new Map<string, string>();

for (const page of ["docs/frontends.md", "web/client/README.md"]) {
  const text = readFileSync(join(import.meta.dirname, "../../..", page), "utf8").replaceAll("\r\n", "\n");
  for (const section of text.split(/^#+ /m)) {
    const code = /^```tsx?\n(.*?)^```/ms.exec(section)?.[1];
    if (code) examples.set(section.slice(0, section.indexOf("\n")), code);
  }
}

/** Returns an example, pointed at a proxy. */
export function example(heading: string, proxy: string): string {
  const code = examples.get(heading);
  if (!code) throw new Error(`no example under "${heading}"`);
  return code.replaceAll("http://localhost:8080", proxy);
}
