// Servers that damage, withhold, flood or redirect.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import {
  Client,
  describe,
  failure,
  inner,
  listen,
  numberedCsv,
  numbers,
  proxyTo,
  Site,
  seededRandom,
  sha1,
  spoilReply,
} from "./support.mjs";

function endOfStream(code) {
  const text = JSON.stringify({ error: { code, message: "no\u001b[2J" } });
  return Buffer.concat([Buffer.from([2, 0, 0, 0, text.length]), Buffer.from(text)]);
}

test("damage, framing and statuses under lwe", async (t) => {
  const site = new Site(t);
  const proxy = await proxyTo(
    t,
    (await site.serve(site.write("t.csv", numberedCsv(3000)), "--scheme", "lwe")).url,
  );
  const client = new Client(proxy.url);
  const onFetch = (alter) => {
    proxy.takeTranscript();
    proxy.alter = (method, body) => (method === "Fetch" ? alter(body) : undefined);
  };
  const fetches = () => proxy.calls.filter(({ method }) => method === "Fetch");
  await client.get("key1");
  proxy.takeTranscript();
  await client.get("key1");
  const usual = proxy.takeTranscript();

  // A failed check is not retried, and changes nothing in the next look-up.
  proxy.alter = spoilReply;
  await assert.rejects(client.get("key1"), failure(4, /do not retry/));
  assert.deepEqual(proxy.takeTranscript(), usual);
  onFetch(() => {});
  assert.equal((await client.get("key1"))[0].value, "value1");
  assert.deepEqual(proxy.takeTranscript(), usual);

  const end = (body) => body.lastIndexOf('{"metadata"') - 5;
  const cases = [
    [(body) => body.subarray(0, end(body)), 3, /cut short/],
    [(body) => body.subarray(0, 100), 3, /cut short/],
    [(body) => body.subarray(end(body)), 4, /lacks a reply/],
    [(body) => Buffer.concat([body.subarray(5 + body.readUInt32BE(1))]), 4, /malformed frame/],
    [(body) => Buffer.concat([body, Buffer.alloc(20_000)]), 4, /too long/],
    [(body) => void body.fill(1, 0, 1), 4, /envelope/],
    // An empty frame of the preamble that is not its last.
    [
      (body) => Buffer.concat([Buffer.from("00000000040a021003", "hex"), body]),
      4,
      /malformed frame/,
    ],
    [() => endOfStream("data_loss"), 4, /says: no\\u001b/],
    [() => endOfStream("invalid_argument"), 2, /says/],
  ];
  for (const [alter, exitCode, message] of cases) {
    onFetch(alter);
    await assert.rejects(client.get("key1"), failure(exitCode, message));
    assert.equal(fetches().length, 1);
  }

  onFetch(() => (fetches().length < 3 ? endOfStream("resource_exhausted") : undefined));
  assert.equal((await client.get("key2"))[0].value, "value2");
  onFetch(() => endOfStream("failed_precondition"));
  await assert.rejects(client.get("key1"), failure(3, /says/));
  assert.equal(new Set(fetches().map(({ sent }) => sent.subarray(-1000).toString("hex"))).size, 8);

  // The first prime becomes another.
  proxy.takeTranscript();
  proxy.alter = (_, body) =>
    void body.fill(
      0x83,
      body.indexOf("\x08\x80\x10\x12", 0, "latin1") + 5,
      body.indexOf("\x08\x80\x10\x12", 0, "latin1") + 6,
    );
  await assert.rejects(new Client(proxy.url).get("key1"), failure(4, /their ring is another/));
  assert.equal(fetches().length, 0);
});

test("what is kept is its version's own, and does not depend on whether a reply decodes", async (t) => {
  const site = new Site(t);
  site.run("build", site.write("t.csv", numberedCsv(30_000)), "-o", "t.bfdb");
  const change = (value) =>
    site.run(
      "update",
      "t.bfdb",
      "--delta",
      "--upsert",
      site.write("new.csv", `key,value\nkey1,${value}\n`),
    );
  change("old");
  const server = await site.serve("t.bfdb", "--scheme", "lwe");
  const proxy = await proxyTo(t, server.url);
  const isDelta = (method, body) => method === "Fetch" && body.length < 1000;
  let earlier;
  const transcripts = [];
  for (const spoils of [false, true]) {
    const client = new Client(proxy.url);
    proxy.alter = (method, body) => {
      if (isDelta(method, body)) earlier = body;
      else if (spoils) spoilReply(method, body);
    };
    assert.equal(
      await client.get("key2").then(
        () => 0,
        ({ exitCode }) => exitCode,
      ),
      spoils ? 4 : 0,
    );
    proxy.takeTranscript();
    proxy.alter = () => {};
    await client.get("key3");
    transcripts.push(proxy.takeTranscript());
  }
  assert.deepEqual(transcripts[1], transcripts[0]);

  change("new");
  await server.logged("serving version", 2);
  const client = new Client(proxy.url);
  proxy.alter = (method, body) => (isDelta(method, body) ? earlier : undefined);
  assert.equal((await client.get("key1"))[0].value, "old"); // an unsigned database can be forged
  proxy.alter = () => {};
  assert.equal((await client.get("key1"))[0].value, "new");
});

// The check bytes are made right again, as a lying server would make them.
test("whether forged slots fail does not depend on the key", async (t) => {
  const site = new Site(t);
  const random = seededRandom("forgery");
  const keys = numbers(60).map((i) => `key${i}`);
  const inputs = [
    [keys, site.write("t.csv", numberedCsv(60))],
    [keys, "t.csv", "--sorted", "--page", "2"],
    [
      keys,
      site.write(
        "j.jsonl",
        keys.map((key) => `{"key":"${key}","n":[12345678901234567890]}\n`).join(""),
      ),
    ],
    [
      keys.map(sha1),
      site.write(
        "h.txt",
        keys
          .map((key) => `${sha1(key)}:300\n`)
          .sort()
          .join(""),
      ),
    ],
  ];
  for (const [asked, ...words] of inputs) {
    const { url } = await site.serve(...words, "--slot-size", "256", "--scheme", "trivial");
    const count = Number((await describe(url)).manifest.slotCount);
    const proxy = await proxyTo(t, url);
    const outcomes = new Set();
    for (let round = 0; round < 60; round++) {
      const [index, offset, value] = [
        random(count),
        [random(16), random(248), 243 + random(5)][round % 3],
        [0, 1, 0x80, 0xff, random(256)][round % 5],
      ];
      proxy.alter = (method, body) => {
        if (method !== "Fetch") return;
        const slot = body
          .subarray(5 + body.readUInt32BE(1) - 256 * (count - index))
          .subarray(0, 256);
        slot.fill(value, offset, round % 4 ? offset + 1 : 248);
        const number = Buffer.from(BigUint64Array.of(BigInt(index)).buffer);
        createHash("sha256").update(number).update(slot.subarray(0, 248)).digest().copy(slot, 248);
      };
      const outcomeOf = (some) =>
        new Client(proxy.url).getMany(some).then(
          () => "answered",
          ({ message }) => message,
        );
      const outcome = await outcomeOf(asked);
      assert.equal(await outcomeOf([asked[0]]), outcome);
      outcomes.add(outcome.replace(/.*malformed.*/, "malformed"));
    }
    assert.deepEqual([...outcomes].sort(), ["answered", "malformed"]);
  }
});

test("any change to a description gives the right file or one of the module's errors", async (t) => {
  const site = new Site(t);
  site.write("files/a", "one");
  const proxy = await proxyTo(t, (await site.serve("files", "--scheme", "trivial")).url);
  const random = seededRandom("descriptions");
  const codes = new Set();
  for (let round = 0; round < 300; round++) {
    proxy.alter = (method, body) => {
      if (method === (round % 4 ? "Describe" : "Catalog"))
        body[random(Math.min(body.length, 140))] = random(256);
    };
    await new Client(proxy.url).getBytes("a").then(
      (bytes) => assert.equal(Buffer.from(bytes).toString(), "one"),
      (error) => codes.add(error.exitCode ?? error),
    );
  }
  assert.deepEqual([...codes].sort(), [2, 3, 4]);
});

test("a zstd frame that claims too much never reaches the decompressor", async () => {
  const { expandFrame } = await inner("layouts/zstd");
  // One segment, a size in 4 bytes, and one block that repeats a byte.
  const frame = (size) =>
    Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0xa0, size & 255, size >> 8, 0, 0, 3, 0, 0, 7, 0, 0);
  const sizes = [];
  const zstd = (given, size) => {
    sizes.push(given.length);
    return new Uint8Array(size);
  };
  assert.equal(expandFrame(frame(1500), zstd).length, 1500);
  for (const bad of [
    frame(1501),
    frame(9).subarray(0, 12),
    frame(9).subarray(1),
    new Uint8Array(),
  ]) {
    assert.throws(() => expandFrame(bad, zstd), failure(4, /malformed/));
  }
  assert.deepEqual(sizes, [13]);
});

test("redirects, floods, trickles and other servers", async (t) => {
  const paths = [];
  const url = await listen(t, (request, response) => {
    const path = request.url.split("/")[1];
    paths.push(path);
    const start = (status, headers = { "Content-Type": "application/proto" }) =>
      response.writeHead(status, headers);
    const repeat = (bytes) =>
      response.write(Buffer.alloc(bytes), (error) => error || setTimeout(repeat, 5, bytes));
    if (path === "redirect") start(307, { Location: "/elsewhere" }).end();
    if (path === "page") start(200, { "Content-Type": "text/html" }).end("<p>");
    if (path === "fields") start(200).end(Buffer.alloc(2 ** 22, "0a00", "hex"));
    if (path === "small") start(413).end("<p>");
    if (path === "flood" || path === "trickle") {
      start(200);
      repeat(path === "flood" ? 2 ** 20 : 1);
    }
  });
  const ask = (path, options, call) => new Client(`${url}/${path}`, options).get("a", call);
  await assert.rejects(ask("redirect"), failure(2, /redirects/));
  await assert.rejects(ask("page"), failure(2, /not the HTTP port/));
  await assert.rejects(ask("small"), failure(2, /HTTP 413/));
  await assert.rejects(ask("flood"), failure(4, /too long/));
  assert.deepEqual(paths, ["redirect", "page", "small", "flood"]);
  await assert.rejects(ask("fields"), failure(4, /too many fields/));
  await assert.rejects(ask("trickle", { timeout: 200 }), failure(3, /timeout/));
  await assert.rejects(ask("silent", {}, { signal: AbortSignal.timeout(100) }), {
    name: "TimeoutError",
  });
});
