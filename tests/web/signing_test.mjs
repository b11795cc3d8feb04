// What a publisher's key makes the module refuse.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { test } from "node:test";
import { Client, failure, numberedCsv, proxyTo, Site, spoilReply } from "./support.mjs";

function makeKey() {
  return generateKeyPairSync("ed25519", {
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
}

const { publicKey, privateKey } = makeKey();
const trusting = { db: "t", publisherKey: publicKey };
const lookUp = async (client, key) => (await client.get(key))[0]?.value;

function publish(t) {
  const site = new Site(t);
  site.write("t.csv", numberedCsv(3000));
  site.run("build", "t.csv", "-o", "t.bfdb", "--sign", site.write("key.pem", privateKey));
  site.change = (...more) =>
    site.run(
      "update",
      "t.bfdb",
      "--delta",
      "--sign",
      "key.pem",
      "--upsert",
      site.write("new.csv", "key,value\nkey1,new\n"),
      ...more,
    );
  return site;
}

for (const scheme of ["lwe", "trivial"]) {
  test(`${scheme}: a signed base and delta are read, and spoilt slots are not`, async (t) => {
    const site = publish(t);
    site.change();
    const proxy = await proxyTo(t, (await site.serve("t.bfdb", "--scheme", scheme)).url);
    const keys = [makeKey().publicKey, publicKey.replaceAll("\n", "\r\n")];
    for (const options of [{}, trusting, { db: "t", publisherKey: keys }]) {
      const client = new Client(proxy.url, options);
      assert.deepEqual(
        [await lookUp(client, "key1"), await lookUp(client, "key2"), await lookUp(client, "none")],
        ["new", "value2", undefined],
      );
    }
    proxy.alter = spoilReply;
    await assert.rejects(
      new Client(proxy.url, trusting).get("key2"),
      failure(4, /failed its check/),
    );
  });
}

test("a description must be the one that was signed", async (t) => {
  const site = publish(t);
  site.run("build", "t.csv", "-o", "plain.bfdb");
  site.change();
  const { url } = await site.serve("t.bfdb", "plain.bfdb", "--scheme", "trivial");
  const proxy = await proxyTo(t, url);
  const refuses = async (options, message) => {
    await assert.rejects(
      new Client(proxy.url, { ...trusting, ...options }).get("key1"),
      failure(4, message),
    );
    assert.match(proxy.takeTranscript().join(), /^Describe \d+$/);
  };
  await refuses({ db: "plain" }, /not signed/);
  await refuses({ publisherKey: makeKey().publicKey }, /another key/);
  const changing = (find, text) => (_, body) => void body.write(text, find(body), "latin1");
  proxy.alter = changing((body) => body.indexOf("value"), "V");
  await refuses({}, /not the version that was signed/);
  proxy.alter = changing((body) => body.lastIndexOf("value"), "V");
  await refuses({}, /not the version that was signed/);
  proxy.alter = changing((body) => body.lastIndexOf("\x0a\x01t\x12\x20") + 5, "xxxx");
  await refuses({}, /does not match its signature/);
  // Field 10, the base, becomes an unknown one.
  proxy.alter = changing((body) => body.indexOf("trivial\x10\x01\x52") + 9, "\x7a");
  await refuses({}, /leaves out its delta/);

  const other = {
    method: "POST",
    headers: { "Content-Type": "application/proto" },
    body: "\x12\x01t",
  };
  const signed = Buffer.from(
    await (await fetch(`${url}/blindfetch.v1.Pir/Describe`, other)).arrayBuffer(),
  );
  signed.write("u", signed.indexOf("\x0a\x01t") + 2);
  proxy.alter = () => signed;
  await refuses({ db: "u" }, /signed as "t", and not as "u"/);

  assert.throws(() => new Client(url, { publisherKey: publicKey }), failure(2, /needs db/));
  assert.throws(
    () => new Client(url, { db: "t", publisherKey: privateKey }),
    failure(2, /private key/),
  );
});

test("a kept head expires", async (t) => {
  const { url } = await publish(t).serve("t.bfdb", "--scheme", "trivial");
  const client = new Client(url, trusting);
  assert.equal(await lookUp(client, "key1"), "value1");
  const later = Date.now() + 31 * 86_400_000;
  t.mock.method(Date, "now", () => later);
  await assert.rejects(client.get("key1"), failure(4, /expired at/));
});

test("a rollback is refused once the lag has passed, and only after the same requests", async (t) => {
  const site = publish(t);
  const stale = new Site(t);
  stale.run("build", `${site.folder}/t.csv`, "-o", "t.bfdb", "--sign", `${site.folder}/key.pem`);
  site.change();
  const older = (await stale.serve("t.bfdb", "--scheme", "trivial")).url;
  const proxy = await proxyTo(t, (await site.serve("t.bfdb", "--scheme", "trivial")).url);
  const items = new Map();
  const serials = {
    getItem: (name) => items.get(name) ?? null,
    setItem: (name, text) => items.set(name, text),
  };
  const kept = new Client(proxy.url, { ...trusting, maxLag: 0 });
  const fresh = (more) => new Client(proxy.url, { ...trusting, serials, ...more });
  assert.deepEqual([await lookUp(kept, "key1"), await lookUp(fresh(), "key1")], ["new", "new"]);

  proxy.target = older;
  await assert.rejects(kept.get("key1"), failure(4, /the later \d+ was seen/));
  proxy.takeTranscript();
  assert.equal(await lookUp(fresh(), "key1"), "value1");
  const usual = proxy.takeTranscript();
  await assert.rejects(fresh({ maxLag: 0 }).get("key1"), failure(4, /the later/));
  assert.deepEqual(proxy.takeTranscript(), usual);

  for (const name of items.keys()) items.set(name, "[null");
  assert.equal(await lookUp(fresh({ maxLag: 0 }), "key1"), "value1");
  const full = { getItem: () => null, setItem: () => assert.fail("no room") };
  await assert.rejects(fresh({ serials: full }).get("key1"), failure(2, /cannot be written/));
});
