// Every layout under both schemes, against real servers.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import {
  Client,
  describe,
  failure,
  inner,
  numberedCsv,
  numbers,
  proxyTo,
  Site,
  seededBytes,
  sha1,
  until,
} from "./support.mjs";

const row = (i) => [{ key: `key${i}`, value: `value${i}` }];

for (const scheme of ["lwe", "trivial"]) {
  test(`${scheme}: tables, hashes, arrays, files, prefixes and ranges`, async (t) => {
    const site = new Site(t);
    const bytes = seededBytes("array", 300 * 1000);
    const hashes = numbers(500).map((i) => `${sha1(`pass${i}\u00e9`)}:${i * i * 1000 + 1}\n`);
    const build = (name, input, ...options) => {
      site.run("build", input, "-o", `${name}.bfdb`, ...options);
      return `${name}.bfdb`;
    };
    site.write("files/a.txt", "one");
    site.write("files/empty", "");
    site.write("files/d/cafe\u0301.bin", bytes.subarray(0, 70_000));
    const { url } = await site.serve(
      build(
        "table",
        site.write("t.csv", `${numberedCsv(3000)}twice,1\ntwice,"\ufeff<b>\n\u00e9"\n`),
      ),
      build(
        "json",
        site.write(
          "j.jsonl",
          '{"id":1.50,"a":{"id":2}}\n{"a":{"id":"x:"},"id":9007199254740993}\n{"id":"\\u00e9","__proto__":[0.12345678901234567]}\n',
        ),
        "--key",
        "id",
      ),
      build(
        "parts",
        site.write("p.csv", 'a,b,__proto__\n"x,1",Y,1\nx,y,2\n'),
        "--key",
        "a,b",
        "--key-format",
        "caseless",
      ),
      build("phones", site.write("n.csv", "number,name\n021 555 01 00,Lab\n"), "--country", "CH"),
      build("hashes", site.write("h.txt", hashes.sort().join(""))),
      build("ntlm", site.write("m.txt", "8846F7EAEE8FB117AD06BDD830B7586C:7\n")),
      build("array", site.write("a.bin", bytes), "--record-size", "300"),
      build("files", "files"),
      build("sorted", "t.csv", "--sorted", "--page", "7"),
      build(
        "ranges",
        site.write("r.csv", "block,name\n10.0.0.0/8,wide\n10.1.0.0/16,narrow\n2001:db8::/32,six\n"),
        "--range",
        "block",
      ),
      "--scheme",
      scheme,
    );
    const db = (name) => new Client(url, { db: name });

    const table = db("table");
    assert.deepEqual(await table.get(" key7 "), row(7));
    assert.deepEqual(await table.get("key3000"), []);
    assert.deepEqual(await table.get("twice"), [
      { key: "twice", value: "1" },
      { key: "twice", value: "\ufeff<b>\n\u00e9" },
    ]);
    const many = numbers(70).map((i) => 42 * i);
    assert.deepEqual(await table.getMany(many.map((i) => `key${i}`)), many.map(row));
    assert.deepEqual(
      await Promise.all([1, 2, 3].map((i) => table.get(`key${i}`))),
      [1, 2, 3].map(row),
    );
    await assert.rejects(table.getMany(["key1", "\ud800"]), {
      exitCode: 2,
      results: [row(1), undefined],
    });

    assert.deepEqual(await db("json").getMany(["1.50", "1.5", "9007199254740993", "e\u0301"]), [
      [{ id: 1.5, a: { id: 2 } }],
      [],
      [{ a: { id: "x:" }, id: "9007199254740993" }],
      [JSON.parse('{"id":"\u00e9","__proto__":[0.12345678901234567]}')],
    ]);
    assert.deepEqual((await db("parts").get('"X,1",y')).map(Object.entries), [
      [
        ["a", "x,1"],
        ["b", "Y"],
        ["__proto__", "1"],
      ],
    ]);
    assert.equal((await db("phones").get("+41 (0)21 555 01 00"))[0].name, "Lab");
    await assert.rejects(db("phones").get("021 555 01 00"), failure(2, /country's code/));

    assert.deepEqual(
      await db("hashes").passwordCounts(["pass499\u00e9", "other", "pass0\u00e9"]),
      [249001001, 0, 1],
    );
    assert.deepEqual(await db("hashes").get(sha1("pass1\u00e9").toLowerCase()), [
      { hash: sha1("pass1\u00e9"), count: "1001" },
    ]);
    await assert.rejects(db("hashes").passwordCounts(["other", "\ud800"]), {
      exitCode: 2,
      results: [0, undefined],
    });
    await assert.rejects(db("hashes").get("hunter2"), failure(2, /passwordCounts/));
    assert.deepEqual(await db("ntlm").passwordCounts(["password", "Password"]), [7, 0]);

    for (const i of [0, 501, 999]) {
      assert.deepEqual(await db("array").getBytes(i), bytes.subarray(300 * i, 300 * i + 300));
    }
    await assert.rejects(db("array").getBytes(1000), failure(2, /1000 records/));

    const files = db("files");
    assert.deepEqual(
      [...(await files.listFiles())],
      [
        ["a.txt", 3],
        ["d/cafe\u0301.bin", 70_000],
        ["empty", 0],
      ],
    );
    assert.deepEqual(await files.getBytes("d/caf\u00e9.bin"), bytes.subarray(0, 70_000));
    assert.deepEqual(await files.getBytes("empty"), new Uint8Array());
    assert.equal(await files.getBytes("b.txt"), undefined);

    const sorted = db("sorted");
    const found = [];
    let after;
    do {
      const page = await sorted.getPrefix("key12", { after });
      assert.ok(page.records.length <= 7);
      found.push(...page.records.map(({ key }) => key));
      after = page.after;
    } while (after !== undefined);
    assert.deepEqual(
      found,
      numbers(3000)
        .map((i) => `key${i}`)
        .filter((key) => key.startsWith("key12"))
        .sort(),
    );
    assert.deepEqual(await sorted.getMany(["key12", "key"]), [row(12), []]);

    const ranges = await db("ranges").getMany([
      "10.1.2.3",
      "::ffff:10.2.0.0",
      "2001:DB8::1",
      "11.0.0.0",
    ]);
    assert.deepEqual(
      ranges.map((rows) => rows.map(({ name }) => name)),
      [["narrow", "wide"], ["wide"], ["six"], []],
    );
    await assert.rejects(db("ranges").get("2024-02-29"), failure(2, /kind date/));

    await assert.rejects(table.passwordCounts(["a"]), failure(2, /layout "table"; ask with get/));
    await assert.rejects(table.getPrefix("a"), failure(2, /layout "table"/));
    await assert.rejects(
      new Client(url).get("a"),
      failure(2, /several databases; choose with db from: .*ranges/),
    );
  });
}

test("lwe with levels and an overlap, and the same matrix under revision 1", async (t) => {
  const site = new Site(t);
  const { url } = await site.start("tests/levels-server");
  const [{ decode }, { LWE_PARAMETERS }] = await Promise.all([
    inner("protobuf"),
    inner("messages"),
  ]);
  const { offers } = await describe(url);
  const { levels, overlap } = decode(LWE_PARAMETERS, Buffer.from(offers[0].parameters, "base64"));
  assert.ok(levels === 3 && overlap > 0, `${levels} levels and an overlap of ${overlap}`);
  const proxy = await proxyTo(t, url);
  const keys = numbers(60).map((i) => 503 * i);
  for (const [hidden, some] of [
    [1, keys],
    [2, keys.slice(0, 8)],
  ]) {
    // It makes the offer of that revision one of an unknown scheme.
    proxy.alter = (method, body) => {
      if (method === "Describe")
        body.write("x", body.indexOf(`lwe\x10${String.fromCharCode(hidden)}`));
    };
    assert.deepEqual(
      await new Client(proxy.url).getMany(some.map((i) => `key${i}`)),
      some.map(row),
    );
  }
});

test("a file of many rows takes several requests", async (t) => {
  const site = new Site(t);
  const bytes = seededBytes("large", 3_000_000);
  site.write("files/large", bytes);
  site.write("files/other", bytes.subarray(5));
  const proxy = await proxyTo(t, (await site.serve("files", "--scheme", "lwe")).url);
  assert.ok(Buffer.from(await new Client(proxy.url).getBytes("other")).equals(bytes.subarray(5)));
  assert.ok(proxy.takeTranscript().filter((call) => call.startsWith("Fetch")).length > 1);
});

test("a client follows deltas and compaction, and a warm look-up is one round of requests", async (t) => {
  const site = new Site(t);
  site.write("t.csv", numberedCsv(3000));
  site.write("h.txt", [`${sha1("a")}:1\n`, `${sha1("b")}:2\n`].sort().join(""));
  site.run("build", "t.csv", "-o", "table.bfdb");
  site.run("build", "t.csv", "-o", "sorted.bfdb", "--sorted", "--page", "3");
  site.run("build", "h.txt", "-o", "hashes.bfdb");
  const server = await site.serve(
    "table.bfdb",
    "sorted.bfdb",
    "hashes.bfdb",
    "--scheme",
    "lwe,trivial",
  );
  const proxy = await proxyTo(t, server.url);
  const table = new Client(proxy.url, { db: "table", scheme: "lwe" });
  const sorted = new Client(server.url, { db: "sorted" });
  const hashes = new Client(server.url, { db: "hashes" });
  const methods = () => proxy.takeTranscript().map((call) => call.split(" ")[0]);
  const keys = ["key1", "key10", "key100", "key10a"];
  assert.deepEqual(await table.getMany(keys), [row(1), row(10), row(100), []]);
  assert.equal((await sorted.getPrefix("key1")).after, "key100");
  assert.deepEqual(await hashes.passwordCounts(["a", "b", "c"]), [1, 2, 0]);
  assert.deepEqual(methods(), ["Describe", "Fetch"]);
  await table.get("key1");
  assert.deepEqual(methods(), ["Fetch"]);

  const changes = [
    "--upsert",
    site.write("new.csv", "key,value\nkey1,new\nkey10a,added\n"),
    "--delete",
    site.write("gone.txt", "key10\n"),
  ];
  site.run("update", "table.bfdb", "--delta", ...changes);
  site.run("update", "sorted.bfdb", "--delta", ...changes);
  site.run(
    "update",
    "hashes.bfdb",
    "--delta",
    "--upsert",
    site.write("new.txt", `${sha1("c")}:3\n`),
    "--delete",
    site.write("old.txt", `${sha1("a")}\n`),
  );
  await server.logged("serving version", 6);
  const changed = [
    [{ key: "key1", value: "new" }],
    [],
    row(100),
    [{ key: "key10a", value: "added" }],
  ];
  assert.deepEqual(await table.getMany(keys), changed);
  assert.deepEqual(await sorted.getPrefix("key1"), {
    records: [...changed[0], ...row(100), ...row(1000)],
    after: "key1000",
  });
  assert.deepEqual(await hashes.passwordCounts(["a", "b", "c"]), [0, 2, 3]);
  assert.equal((await table.info()).records, 3000);

  // A changed key, a deleted one, a hit, a miss and an unfit one.
  methods();
  const transcripts = [];
  for (const key of ["key1", "key10", "key2999", "none", "\ud800"]) {
    await table.get(key).catch((error) => assert.equal(error.exitCode, 2));
    transcripts.push(proxy.takeTranscript().join());
  }
  assert.match(transcripts[0], /^Fetch \d+$/);
  assert.equal(new Set(transcripts).size, 1);

  site.run("update", "table.bfdb", "--delta", "--delete", site.write("more.txt", "key100\n"));
  await server.logged("serving version", 7);
  assert.deepEqual(await table.get("key100"), []);
  site.run("compact", "table.bfdb");
  await server.logged("serving version", 8);
  assert.deepEqual(await table.getMany(keys), [changed[0], [], [], changed[3]]);
});

test("a compressed and packed table needs a decompressor", async (t) => {
  const site = new Site(t);
  // Long values that compress, among short ones.
  const values = numbers(400).map((i) =>
    Array.from(seededBytes(`${i}`, i % 10 === 0 ? 9000 : 3), (byte) => `word${byte % 40}`).join(
      " ",
    ),
  );
  const value = (i) => values[i];
  const { url } = await site.serve(
    site.write(
      "t.csv",
      `key,value\n${numbers(400)
        .map((i) => `key${i},${value(i)}\n`)
        .join("")}`,
    ),
    "--scheme",
    "trivial",
  );
  const { manifest } = await describe(url);
  assert.equal(manifest.table.compression, "zstd");
  assert.ok(manifest.catalogBytes > 0);
  await assert.rejects(
    new Client(url).get("key0"),
    failure(2, /compression "zstd".*--no-compress/),
  );
  const zstd = (input) => execFileSync("zstd", ["--decompress"], { input });
  const keys = [0, 1, 50, 99];
  assert.deepEqual(
    await new Client(url, { zstd }).getMany(keys.map((i) => `key${i}`)),
    keys.map((i) => [{ key: `key${i}`, value: value(i) }]),
  );
  await assert.rejects(
    new Client(url, { zstd: (frame) => frame }).get("key1"),
    failure(4, /malformed/),
  );
});

test("what the module lacks is refused by name, before any query", async (t) => {
  const site = new Site(t);
  const input = site.write("t.csv", numberedCsv(10));
  site.run("build", input, "-o", "hidden.bfdb", "--hide-records", "secret");
  const cases = [
    [[input, "--keywords", "value", "--scheme", "trivial"], /key format "word"/],
    [["hidden.bfdb", "--hide-records", "secret", "--scheme", "trivial"], /hidden records/],
    [[input, "--scheme", "chor", "--party", "1/2", "--allow-swap"], /offers chor/],
    [
      [`${new URL("../data/v1-ct-log.bfdb", import.meta.url).pathname}`, "--scheme", "trivial"],
      /layout "ct-log"/,
    ],
  ];
  for (const [words, message] of cases) {
    const proxy = await proxyTo(t, (await site.serve(...words)).url);
    await assert.rejects(new Client(proxy.url).get("key1"), failure(2, message));
    assert.deepEqual(proxy.takeTranscript(), ["Describe 2"]);
  }
});

test("options are checked, and a token is sent", async (t) => {
  const site = new Site(t);
  const token = "0123456789abcdef";
  const { url } = await site.serve(
    site.write("t.csv", numberedCsv(10)),
    "--scheme",
    "trivial",
    "--token-file",
    site.write("tokens", token),
  );
  assert.deepEqual(await new Client(url, { token: `${token}\n` }).get("key1"), row(1));
  await assert.rejects(new Client(url).get("key1"), failure(2, /token/));
  await assert.rejects(
    new Client(url, { token, scheme: "lwe" }).get("key1"),
    failure(2, /offers trivial/),
  );
  await assert.rejects(
    new Client(url, { token, maxTraffic: 50 }).get("key1"),
    failure(2, /maxTraffic/),
  );
  await assert.rejects(new Client(url, { token }).getMany("key1"), failure(2, /array/));
  const refusals = [
    ["pir.example.org:443", {}, /URL/],
    ["http://pir.example.org", {}, /allowPlaintext/],
    ["http://127.0.0.1.example.org", {}, /allowPlaintext/],
    [url, { partition: "CH" }, /no option "partition"/],
    [url, { publisherkey: "a" }, /no option "publisherkey"/],
    [url, { db: "t", publisherKey: undefined }, /publisherKey/],
    [url, { db: "t", publisherKey: [] }, /publisherKey/],
    [url, { timeout: "5" }, /timeout/],
    [url, { scheme: "seal" }, /scheme/],
  ];
  for (const [server, options, message] of refusals) {
    assert.throws(() => new Client(server, options), failure(2, message));
  }
});

test("nginx carries look-ups with the settings in the manual", async (t) => {
  const site = new Site(t);
  const { url } = await site.serve(site.write("t.csv", numberedCsv(3000)), "--scheme", "lwe");
  const manual = readFileSync(new URL("../../docs/operating/http.md", import.meta.url), "utf8");
  const location = /location .*?}/s.exec(manual)[0].replace("http://127.0.0.1:8080", url);
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const address = `127.0.0.1:${spare.address().port}`;
  await once(spare.close(), "close");
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  site.write(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${folders.join(" ")} server { listen ${address}; ${location} } }`,
  );
  site.children.push(
    spawn("/usr/sbin/nginx", ["-p", site.folder, "-c", "nginx.conf", "-e", "errors"]),
  );
  await until(() =>
    fetch(`http://${address}/pir/healthz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  const some = numbers(64);
  assert.deepEqual(
    await new Client(`http://${address}/pir`).getMany(some.map((i) => `key${i}`)),
    some.map(row),
  );
});

test("the databases of the first release open", async (t) => {
  const site = new Site(t);
  const path = (name) => new URL(`../data/v1-${name}.bfdb`, import.meta.url).pathname;
  const { url } = await site.serve(
    ...["table", "partitions", "files"].map(path),
    "--scheme",
    "trivial",
  );
  assert.deepEqual(await new Client(url, { db: "v1-table" }).get("key399"), row(399));
  const [phone] = await new Client(url, { db: "v1-partitions" }).get("55501000");
  assert.deepEqual(Object.values(phone), ["5550100.0", "Ann", "US"]);
  const files = new Client(url, { db: "v1-files" });
  for (const [name, size] of await files.listFiles())
    assert.equal((await files.getBytes(name)).length, size);
});
