// Drives a headless Chromium through chromedriver. It can reach nothing but loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";

const FLAGS = [
  "--headless",
  "--no-sandbox", // which cannot start as root
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-dev-shm-usage",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

export async function openChromium(flags = []) {
  const driver = spawn("chromedriver", ["--port=0"], { stdio: ["ignore", "pipe", "ignore"] });
  let output = "";
  while (!/successfully on port \d+/.test(output)) output += await once(driver.stdout, "data");
  driver.stdout.resume();
  let base = `http://127.0.0.1:${/successfully on port (\d+)/.exec(output)[1]}/session`;
  const call = async (method, path, body) => {
    const response = await fetch(base + path, { method, body: body && JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(value.message);
    return value;
  };
  const capabilities = {
    alwaysMatch: {
      "goog:chromeOptions": { args: [...FLAGS, ...flags] },
      timeouts: { script: 300_000 },
    },
  };
  const session = await call("POST", "", { capabilities }).catch((error) => {
    driver.kill();
    throw error;
  });
  base += `/${session.sessionId}`;
  return {
    version: session.capabilities.browserVersion,
    visit: (url) => call("POST", "/url", { url }),
    /** Runs a function in the page, and returns what it resolves to. */
    run: (work, ...args) =>
      call("POST", "/execute/sync", { script: `return (${work})(...arguments)`, args }),
    /** Types a text in place of an input's, and presses Enter. */
    async enter(id, text) {
      const [input] = Object.values(
        await call("POST", "/element", { using: "css selector", value: `#${id}` }),
      );
      await call("POST", `/element/${input}/clear`, {});
      await call("POST", `/element/${input}/value`, { text: `${text}\ue007` });
    },
    screenshot: async () => Buffer.from(await call("GET", "/screenshot"), "base64"),
    async close() {
      await call("DELETE", "");
      driver.kill();
    },
  };
}
