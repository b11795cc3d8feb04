// The demo page, and the module on a site of its own, in Chromium against real servers.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { openChromium } from "./chromium.mjs";
import { listen, numberedCsv, PACKAGE, Site, sha1, until } from "./support.mjs";

const skip = !existsSync("/usr/bin/chromedriver") && "no Chromium";

async function open(t) {
  const page = await openChromium();
  t.after(() => page.close());
  page.text = (id) => page.run((id) => document.getElementById(id).innerText, id);
  page.settle = () =>
    until(() =>
      page.run(
        () =>
          !document.querySelector("#connect button").disabled &&
          document.querySelector("#summary").textContent.slice(0, 6) !== "Asking",
      ),
    );
  page.ask = async (key) => {
    await page.enter("key", key);
    await page.settle();
    assert.equal(await page.text("error"), "");
    return page.text("answer");
  };
  return page;
}

test("the demo page looks up a key, and shows markup as text", { skip }, async (t) => {
  const site = new Site(t);
  const markup = "<img src=x onerror=document.title=1><b>bold</b>";
  const csv = `${numberedCsv(3000).replace("key,value", "key,<i>value</i>")}markup,${markup}\n`;
  const { url } = await site.serve(site.write("t.csv", csv), "--scheme", "lwe", "--demo");
  const page = await open(t);
  await page.visit(url);
  await page.settle();
  assert.match(await page.text("summary"), /^t has 3,001 records/);
  assert.equal(await page.ask("key1234"), "key\nkey1234\n<i>value</i>\nvalue1234");
  assert.match(
    await page.text("seen"),
    /^Received\n[\d.]+ KB\nSent back\n[\d.]+ KB\nIts own time\n[\d.]+ ms\n.*\n.*\n+Part of the encrypted query:\n[0-9a-f ]{100,}$/,
  );
  assert.equal(await page.ask("none"), "No record has this key.");
  assert.ok((await page.ask("markup")).endsWith(markup));
  assert.deepEqual(
    await page.run(() => [document.querySelectorAll("img, b, i").length, location.search]),
    [0, ""],
  );
});

test("the demo page asks for a token and a database, and checks a password", {
  skip,
}, async (t) => {
  const site = new Site(t);
  const token = "0123456789abcdef";
  site.write("files/a.html", "<b>one</b>");
  const { url } = await site.serve(
    site.write("pwned.txt", `${sha1("hunter2")}:17043\n`),
    "files",
    "--demo",
    "--token-file",
    site.write("tokens", token),
  );
  const page = await open(t);
  await page.visit(url);
  const set = async (id, text) => {
    await page.enter(id, text);
    await page.settle();
    return page.text("error");
  };
  await page.settle();
  assert.match(await page.text("error"), /token/);
  assert.match(await set("token", token), /several databases/);
  assert.equal(await set("db", "pwned"), "");
  assert.equal(await page.run(() => document.getElementById("key").type), "password");
  assert.match(await page.ask("hunter2"), /count of 17,043/);
  assert.match(await page.ask("hunter3"), /not in the list/);
  await set("db", "files");
  assert.match(await page.ask("a.html"), /<b>one<\/b>$/);
});

test("a site that hosts the module needs --allow-origin, and sends no cookie", {
  skip,
}, async (t) => {
  const site = new Site(t);
  const seen = [];
  const origin = await listen(t, (request, response) => {
    if (request.method === "POST" || request.url === "/elsewhere") {
      seen.push([request.headers.cookie, request.headers.referer]);
      response.writeHead(307, { Location: "/elsewhere" }).end();
    } else if (request.url === "/module.js") {
      response
        .writeHead(200, { "Content-Type": "text/javascript" })
        .end(readFileSync(`${PACKAGE}/dist/blindfetch.min.js`));
    } else {
      response
        .writeHead(200, { "Content-Type": "text/html", "Set-Cookie": "visitor=7" })
        .end("<p>");
    }
  });
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  site.run(
    "build",
    site.write("t.csv", numberedCsv(3000)),
    "-o",
    "t.bfdb",
    "--sign",
    site.write("key.pem", privateKey.export({ type: "pkcs8", format: "pem" })),
  );
  const token = "0123456789abcdef";
  const allowing = await site.serve(
    "t.bfdb",
    "--scheme",
    "lwe",
    "--allow-origin",
    origin,
    "--token-file",
    site.write("tokens", token),
  );
  const closed = await site.serve("t.bfdb", "--scheme", "trivial");
  const page = await open(t);
  await page.visit(origin);
  const get = (url) =>
    page.run(
      async (url, options) => {
        const { Client } = await import("/module.js");
        return new Client(url, { ...options, serials: localStorage })
          .get("key7")
          .catch(({ message }) => message);
      },
      url,
      { db: "t", token, publisherKey: publicKey.export({ type: "spki", format: "pem" }) },
    );
  assert.deepEqual(await get(allowing.url), [{ key: "key7", value: "value7" }]);
  assert.match(await get(closed.url), /--allow-origin/);
  assert.match(await get(origin), /redirects/);
  assert.deepEqual(await page.run(() => [document.cookie, localStorage.length]), ["visitor=7", 1]);
  assert.deepEqual(seen, [[undefined, undefined]]);
});
