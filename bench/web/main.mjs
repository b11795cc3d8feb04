#!/usr/bin/env node
// Measures the web module's own time for a look-up, in Node and in Chromium, against a real server.
// Usage, after `scripts/test -R web_package`: bench/web/main.mjs [MEBIBYTES [LOOKUPS]]

import { generateKeyPairSync, randomBytes } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

process.env.BLINDFETCH_BUILD ??= new URL("../../build", import.meta.url).pathname;
const { openChromium } = await import("../../tests/web/chromium.mjs");
const { listen, PACKAGE, Site } = await import("../../tests/web/support.mjs");

const [mebibytes = 1024, lookups = 30] = process.argv.slice(2).map(Number);
const ROWS_A_PIECE = 4096; // of 256 bytes each

// It also runs in the page. The client's time is the call's, less that of its requests.
async function measure(moduleUrl, server, options, rows, lookups) {
  const { Client } = await import(moduleUrl);
  let exchanges = [];
  const client = new Client(server, { ...options, onExchange: (one) => exchanges.push(one) });
  const sum = (part) => exchanges.reduce((all, one) => all + part(one), 0);
  const samples = [];
  for (let i = 0; i <= lookups; i++) {
    exchanges = [];
    const key = `key${Math.floor(Math.random() * rows)}`;
    const start = performance.now();
    const [record] = await client.get(key);
    const whole = performance.now() - start;
    if (!record.value.startsWith(`${key}-`)) throw new Error(`a wrong record for ${key}`);
    samples.push({ whole, own: whole - sum((one) => one.milliseconds) });
  }
  const rounded = (number) => Number(number.toFixed(1));
  const warm = (name) =>
    samples
      .slice(1)
      .map((one) => one[name])
      .sort((a, b) => a - b);
  return {
    first_client_ms: rounded(samples[0].own),
    median_client_ms: rounded(warm("own")[lookups >> 1]),
    most_client_ms: rounded(warm("own").at(-1)),
    median_whole_ms: rounded(warm("whole")[lookups >> 1]),
    bytes: sum((one) => one.sent.length + one.receivedBytes),
  };
}

const cleanups = [];
const scope = { after: (cleanup) => cleanups.unshift(cleanup) };
try {
  const script = readFileSync(`${PACKAGE}/dist/blindfetch.min.js`);
  console.log(
    JSON.stringify({ script_bytes: script.length, gzipped_bytes: gzipSync(script).length }),
  );
  const origin = await listen(scope, (request, response) => {
    const isScript = request.url === "/module.js";
    response.writeHead(200, { "Content-Type": isScript ? "text/javascript" : "text/html" });
    response.end(isScript ? script : "<p>");
  });
  const site = new Site(scope);
  const input = join(site.folder, site.write("t.csv", "key,value\n"));
  for (let piece = 0; piece < mebibytes; piece++) {
    const lines = Array.from({ length: ROWS_A_PIECE }, (_, i) => {
      const key = `key${piece * ROWS_A_PIECE + i}`;
      return `${`${key},${key}-${randomBytes(128).toString("hex")}`.slice(0, 255)}\n`;
    });
    appendFileSync(input, lines.join(""));
  }
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const signing = [
    "--sign",
    site.write("key.pem", privateKey.export({ type: "pkcs8", format: "pem" })),
  ];
  for (const signed of [false, true]) {
    site.run(
      "build",
      input,
      "-o",
      "t.bfdb",
      "--no-compress",
      "--force",
      ...(signed ? signing : []),
    );
    const { url } = await site.serve("t.bfdb", "--scheme", "lwe", "--allow-origin", origin);
    const options = signed
      ? { db: "t", publisherKey: publicKey.export({ type: "spki", format: "pem" }) }
      : {};
    const given = [url, options, mebibytes * ROWS_A_PIECE, lookups];
    const report = (runtime, figures) =>
      console.log(JSON.stringify({ runtime, mebibytes, signed, ...figures }));
    // A module of another URL is compiled afresh.
    report(
      `Node ${process.version}`,
      await measure(`${PACKAGE}/dist/blindfetch.min.js?${signed}`, ...given),
    );
    const page = await openChromium();
    try {
      await page.visit(origin);
      report(`Chromium ${page.version}`, await page.run(measure, "/module.js", ...given));
    } finally {
      await page.close();
    }
    site.children.pop().kill();
  }
} finally {
  for (const cleanup of cleanups) await cleanup();
}
