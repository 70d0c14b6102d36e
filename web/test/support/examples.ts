import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Returns a page's first block of code in some language under each of its headings. */
export function blocks(page: string, language: string): Map<string, string> {
  const text = readFileSync(join(import.meta.dirname, "../../..", page), "utf8").replaceAll("\r\n", "\n");
  const found = new Map<string, string>();
  for (const section of text.split(/^#+ /m)) {
    const code = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "ms").exec(section)?.[1];
    if (code) found.set(section.slice(0, section.indexOf("\n")), code);
  }
  return found;
}

/** The TypeScript examples of the manual, each under the heading that it follows. */
export const examples = new Map([...blocks("docs/frontends.md", "tsx?"), ...blocks("web/client/README.md", "tsx?")]);

/** Returns an example, pointed at a proxy. */
export function example(heading: string, proxy = "", among = examples): string {
  const code = among.get(heading);
  if (!code) throw new Error(`no example under "${heading}"`);
  return code.replaceAll("http://localhost:8080", proxy);
}

/** Returns the code that shows a React component. */
export function mount(component: string): string {
  return `import { StrictMode } from "react";
    import { createRoot } from "react-dom/client";
    createRoot(document.querySelector("main")).render(<StrictMode><${component} /></StrictMode>);`;
}
