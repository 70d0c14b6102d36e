import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { delimiter, join } from "node:path";
import { inject, vi } from "vitest";

export interface Running {
  url: string;
  close: () => Promise<void>;
}

/** Listens on a free port of this machine, and returns its URL. */
export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function scratchFolder(): string {
  return mkdtempSync(join(inject("scratch"), "t"));
}

async function end(child: ChildProcess): Promise<void> {
  if (child.kill("SIGKILL")) await once(child, "exit");
}

/** Runs the real binary with some flags, and with a configuration file if one is given. */
export async function startProxy(flags: string[] = [], config?: object): Promise<Running> {
  if (config) {
    const file = join(scratchFolder(), "config.yaml");
    writeFileSync(file, JSON.stringify(config));
    flags = [...flags, "--config", file];
  }
  const child = spawn(join(inject("scratch"), "streamproxy"), ["serve", "--listen", "127.0.0.1:0", ...flags], {
    env: {},
  });
  const address = await new Promise<string>((resolve, reject) => {
    let log = "";
    child.on("close", () => reject(new Error(`streamproxy exited: ${log}`)));
    child.stderr.on("data", (text: Buffer) => {
      log += text.toString();
      const found = /http:\/\/127\.0\.0\.1:\d+(?=[^\d])/.exec(log);
      if (found) resolve(found[0]);
    });
  });
  return { url: address, close: () => end(child) };
}

/** Runs nginx in front of a URL, with nothing set but where it listens and keeps its files. */
export async function startNginx(backend: string): Promise<Running> {
  const folder = scratchFolder();
  const probe = createServer();
  const url = await listen(probe);
  await once(probe.close(), "close");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; ${temporary.join(" ")}
            server { listen ${new URL(url).host}; location / { proxy_pass ${backend}; } } }`,
  );
  const env = { PATH: [process.env.PATH, "/usr/sbin"].join(delimiter) };
  const child = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { env, stdio: "ignore" });
  await once(child, "spawn");
  await vi.waitFor(() => fetch(`${url}/healthz`), { timeout: 30_000 });
  return { url, close: () => end(child) };
}

/** A TCP relay that fails as networks do. */
export class Relay {
  url = "";
  /** Where new connections go. With none, they are closed at once. */
  backend: string | undefined;
  connections = 0;
  readonly sockets = new Set<Socket>();
  readonly #server = createServer((client) => this.#accept(client));

  static async start(backend: string): Promise<Relay> {
    const relay = new Relay();
    relay.backend = backend;
    relay.url = await listen(relay.#server);
    return relay;
  }

  /** Breaks the open connections. */
  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Leaves the open connections open, but carries nothing more over them. */
  freeze(): void {
    for (const socket of this.sockets) socket.unpipe();
  }

  close(): void {
    this.cut();
    this.#server.close();
  }

  #accept(client: Socket): void {
    this.connections++;
    if (this.backend === undefined) {
      // Not before the request has come, or the client may wait for an answer.
      client.once("data", () => client.destroy());
      return;
    }
    const server = connect(Number(new URL(this.backend).port), "127.0.0.1");
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      this.sockets.add(from);
      from.pipe(to);
      from.on("error", () => to.destroy()).on("close", () => this.sockets.delete(from));
    }
  }
}
