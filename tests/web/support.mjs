// The installed package, real servers on loopback, and a proxy that can watch and alter responses.

import { execFileSync, spawn } from "node:child_process";
import { createHash, webcrypto } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";

globalThis.crypto ??= webcrypto; // Debian 12 has Node 18

export const BUILD = process.env.BLINDFETCH_BUILD;
export const PACKAGE = `${BUILD}/tests/web-project/node_modules/blindfetch`;
export const { Client } = await import(`${BUILD}/tests/web-project/index.mjs`);

/** Returns one of the package's own modules. */
export const inner = (name) => import(`${PACKAGE}/dist/${name}.js`);

/** For assert.rejects. */
export const failure = (exitCode, message) => ({ exitCode, message });

export const numbers = (count) => Array.from({ length: count }, (_, i) => i);
export const numberedCsv = (rows) =>
  `key,value\n${numbers(rows)
    .map((i) => `key${i},value${i}\n`)
    .join("")}`;
export const sha1 = (text) => createHash("sha1").update(text).digest("hex").toUpperCase();

/** Bytes that are the same in every run. */
export const seededBytes = (seed, size) =>
  new Uint8Array(createHash("shake256", { outputLength: size }).update(seed).digest());

/** Returns a function that gives seeded numbers below its argument. */
export function seededRandom(seed) {
  let calls = 0;
  return (bound) => Buffer.from(seededBytes(`${seed} ${calls++}`, 6)).readUIntLE(0, 6) % bound;
}

export async function until(condition) {
  for (const start = Date.now(); !(await condition()); await setTimeout(20)) {
    if (Date.now() - start > 120_000) throw new Error(`it never held that ${condition}`);
  }
}

/** A folder of one test's own, and the servers that it starts there. */
export class Site {
  constructor(test) {
    this.folder = mkdtempSync(join(tmpdir(), "blindfetch-web-"));
    this.children = [];
    test.after(async () => {
      const running = this.children.filter((child) => child.kill("SIGKILL"));
      await Promise.all(running.map((child) => once(child, "close")));
      rmSync(this.folder, { recursive: true });
    });
  }

  write(name, contents) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), contents);
    return name;
  }

  run(...words) {
    execFileSync(`${BUILD}/bin/blindfetch-server`, words, { cwd: this.folder, stdio: "pipe" });
  }

  /** Returns the server's URL, and a function that waits for it to log a text so many times. */
  serve(...words) {
    const ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--no-cache"];
    return this.start("bin/blindfetch-server", "serve", ...words, ...ports);
  }

  async start(program, ...words) {
    const child = spawn(`${BUILD}/${program}`, words, { cwd: this.folder });
    this.children.push(child);
    let log = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        log += text;
      });
    }
    const logged = (text, times = 1) =>
      until(() => {
        if (child.exitCode !== null) throw new Error(log);
        return log.split(text).length > times;
      });
    await logged("listening on");
    await logged("http://");
    return { url: /http:\/\/\S+/.exec(log)[0], logged };
  }
}

/** Runs a handler on a free port of loopback, and returns its URL. */
export async function listen(test, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  test.after(() => {
    server.closeAllConnections();
    server.close();
  });
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Passes calls on to `target`. `alter` may return another body for a response. */
export async function proxyTo(test, target) {
  const proxy = { target, calls: [], alter: () => {} };
  proxy.url = await listen(test, async (request, response) => {
    const pieces = [];
    for await (const piece of request) pieces.push(piece);
    const sent = Buffer.concat(pieces);
    const method = request.url.split("/").at(-1);
    const headers = { "Content-Type": request.headers["content-type"] };
    const answer = await fetch(proxy.target + request.url, { method: "POST", headers, body: sent });
    const body = Buffer.from(await answer.arrayBuffer());
    proxy.calls.push({ method, sent });
    response.writeHead(answer.status, { "Content-Type": answer.headers.get("content-type") });
    response.end(proxy.alter(method, body) ?? body);
  });
  /** Returns the method and size of each request since it was last called. */
  proxy.takeTranscript = () =>
    proxy.calls
      .splice(0)
      .map(({ method, sent }) => `${method} ${sent.length}`)
      .sort();
  return proxy;
}

/** For `alter`: spoils the second half of the last message of a Fetch call. */
export function spoilReply(method, body) {
  if (method !== "Fetch") return;
  let size = 0;
  let end = 0;
  for (; body[end] === 0; end += 5 + size) size = body.readUInt32BE(end + 1);
  body.fill(0x55, end - (size >> 1), end);
}

/** Returns the description's first database, as JSON. */
export async function describe(url) {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: "{}" };
  return (await (await fetch(`${url}/blindfetch.v1.Pir/Describe`, init)).json()).databases[0];
}
