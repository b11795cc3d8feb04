// The module and the C++ core must agree: on the cases of tests/data/vectors.json, and on many more
// that are made here.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { BUILD, inner, numbers, seededRandom } from "./support.mjs";

const { KeyRules } = await inner("keys/rules");
const { readPoint } = await inner("keys/ranges");
const { hashPassword } = await inner("keys/password");
const { polynomialsOf } = await inner("lwe/query");
const { DEGREE, PRIMES } = await inner("lwe/ring");
const { Shape } = await inner("lwe/shape");
const { HEAD, MANIFEST } = await inner("messages");
const { canonical, decode, encode } = await inner("protobuf");

function coreAnswers(cases) {
  const options = { input: JSON.stringify(cases), maxBuffer: 2 ** 28 };
  return JSON.parse(execFileSync(`${BUILD}/tests/core-answers`, options));
}

async function shapeAnswer({ shape: given, polynomials }) {
  const [slotSize, slotCount, slotsPerLookup, columns, overlap, levels, bits] = given;
  const manifest = { version: Buffer.from("v".repeat(32)), slotSize, slotCount, slotsPerLookup };
  const fields = [
    { 1: DEGREE, 3: columns, 4: bits, 5: levels, 6: overlap },
    ...PRIMES.map((prime) => ({ 2: prime })),
  ];
  let shape;
  try {
    shape = new Shape(manifest, Buffer.concat(fields.map(encode)));
  } catch (error) {
    if (error.exitCode === 4) return null;
    throw error;
  }
  const sizes = [
    "rows",
    "rowsPerLookup",
    "queryBytes",
    "replyBytes",
    "preambleBytes",
    "queriesPerMessage",
    "window",
  ].map((name) => shape[name]);
  if (!polynomials) return sizes;
  const { keys, rows, levels: gates } = await polynomialsOf(shape);
  const hash = createHash("sha256");
  for (const poly of [...keys, ...rows, ...gates]) hash.update(Uint32Array.from(poly));
  return [...sizes, hash.digest("hex")];
}

function moduleAnswer(one) {
  if ("shape" in one) return shapeAnswer(one);
  if ("password" in one) return hashPassword(one.password, one.algorithm);
  if ("point" in one) {
    const point = readPoint(one.point);
    return point ? [Buffer.from(point.bytes, "latin1").toString("hex"), point.kind] : null;
  }
  const table = {
    keyParts: numbers(one.parts ?? 0),
    country: "",
    hasNationalNumbers: one.national,
  };
  const { key, fault } = new KeyRules(one.format, table).normal(one.key, one.prefix);
  return fault === undefined ? key : null;
}

// Returns the core's answers.
async function requireAgreement(cases, mayDiffer = () => false) {
  const answers = coreAnswers(cases);
  const differences = [];
  for (const [i, one] of cases.entries()) {
    const own = await moduleAnswer(one);
    if (JSON.stringify(own) !== JSON.stringify(answers[i]) && !mayDiffer(own, answers[i], one)) {
      differences.push(JSON.stringify([one, own, answers[i]]));
    }
  }
  assert.deepEqual(
    differences.slice(0, 20),
    [],
    `${differences.length} differ: ${differences.slice(0, 20).join("\n")}`,
  );
  return answers;
}

async function requireAgreementOnBothKinds(cases) {
  const refused = (await requireAgreement(cases)).filter((answer) => answer === null).length;
  assert.ok(
    refused > cases.length / 50 && refused < cases.length * 0.98,
    `${refused} of ${cases.length}`,
  );
}

function textsOf(seed, count, pieces, most) {
  const random = seededRandom(seed);
  return numbers(count).map(() =>
    numbers(random(most + 1))
      .map(() => pieces[random(pieces.length)])
      .join(""),
  );
}

test("the shared vectors", async () => {
  const vectors = JSON.parse(readFileSync(new URL("../data/vectors.json", import.meta.url)));
  assert.deepEqual(
    await requireAgreement(vectors),
    vectors.map(({ result }) => result),
  );
});

test("the canonical encoding has every field of a manifest and a head", () => {
  const cases = [{ head: true }, ...[0, 16, 17, 18, 19, 20].map((manifest) => ({ manifest }))];
  coreAnswers(cases).forEach(([message, expected], i) => {
    const decoded = decode(i === 0 ? HEAD : MANIFEST, Buffer.from(message, "hex"));
    assert.equal(Buffer.from(canonical(decoded)).toString("hex"), expected);
  });
});

// Letters that are neither cased nor decomposed are the bulk of Unicode, and all behave alike.
const characters = coreAnswers([{ characters: true }])[0]
  .map((code) => String.fromCodePoint(code))
  .filter(
    (one, i) =>
      i % 50 === 0 ||
      !/\p{Lo}/u.test(one) ||
      (one.normalize("NFKD") !== one && !/\p{Script=Hangul}/u.test(one)),
  );

test("text and caseless, on each character and on runs of them", async () => {
  const pieces = [
    ..." \t\u00a0\ufeffaSIi\u0131\u0130\u00df\u1e9e\u03a3\u03c2\u0345\u1f88\u0301\u0323\u0308\u1100\u1161\u11a8\uab70\ufb03",
    "\u0301".repeat(15),
  ];
  const keys = [...characters, ...textsOf("text", 4000, pieces, 6)];
  await requireAgreement(
    ["text", "caseless"].flatMap((format) => keys.map((key) => ({ format, key }))),
  );
});

test("phone numbers and hex", async () => {
  const phone = [
    "+",
    "00",
    "0",
    "0",
    "41",
    "39",
    "1",
    "225",
    "555",
    "0100",
    "5550100",
    " ",
    "-",
    ".",
    "/",
    "(0)",
    "\u200e",
    "\u2013",
    "\u00a0",
    ".0",
    ".00",
  ];
  const hex = [
    "0x",
    "0X",
    "00",
    "1a",
    "B",
    "0",
    "9",
    ":",
    ":",
    "-",
    ".",
    " ",
    "\u2011",
    "00:11:22:33:44",
    "g",
  ];
  const codes = numbers(1000).map((code) => `+${code}012345678`);
  for (const format of ["phone", "e164"]) {
    await requireAgreementOnBothKinds(
      [...codes, ...textsOf(format, 6000, phone, 7)].map((key, i) => ({
        format,
        key,
        national: i % 2 === 0,
        prefix: i % 5 === 0,
      })),
    );
  }
  await requireAgreementOnBothKinds(
    textsOf("hex", 5000, hex, 6).map((key) => ({ format: "hex", key })),
  );
});

test("domains", async () => {
  const pieces = [
    "a",
    "Z",
    "-",
    "_",
    "1",
    ".",
    ".",
    "\u3002",
    "xn--",
    "\u00fc",
    "\u00df",
    "\u1e9e",
    "\uff11",
    "\u4f8b",
    " ",
    "/",
    "%41",
    "x".repeat(60),
  ];
  const keys = [...characters.map((one) => `a${one}.org`), ...textsOf("domain", 4000, pieces, 6)];
  // libidn2 and the URL parser refuse different characters. Where both take a name, they agree.
  await requireAgreement(
    keys.map((key, i) => ({ format: "domain", key, prefix: i % 7 === 0 })),
    (own, core, { key }) => (own === null || core === null) && /\P{ASCII}/u.test(key),
  );
});

test("keys of several parts, and prefixes", async () => {
  const keys = textsOf("parts", 6000, ["a", "B", ",", ",", '"', '""', " ", "\t", "\u00c9"], 7);
  await requireAgreementOnBothKinds(
    keys.map((key, i) => ({ format: "caseless", key, parts: 1 + (i % 3), prefix: i % 2 === 0 })),
  );
});

test("the points of ranges", async () => {
  const points = [
    ...textsOf("ipv4", 3000, ["1.", "0.", "255.", "256.", "01.", "7", "0", "-", " "], 5),
    ...textsOf(
      "ipv6",
      5000,
      [":", "::", "0", "1:", "ffff:", "FFFF:", "0:0:0:", "abcde", "1.2.3.4", "1.02.3.4", "%"],
      6,
    ),
    ...["0000", "0001", "1900", "2000", "2024", "9999"].flatMap((year) =>
      ["01-01", "02-29", "02-30", "12-31", "13-01", "00-10"].map((day) => `${year}-${day}`),
    ),
    ...numbers(66).flatMap((bits) =>
      [-1n, 0n, 1n].flatMap((step) => ["", "-"].map((sign) => sign + (2n ** BigInt(bits) + step))),
    ),
  ];
  await requireAgreementOnBothKinds(points.map((point) => ({ point })));
});

test("passwords of every length", async () => {
  const passwords = numbers(140).map(
    (length) => `${"p".repeat(length)}${length % 3 ? "" : "\u{1f511}"}`,
  );
  await requireAgreement(
    ["sha1", "ntlm"].flatMap((algorithm) => passwords.map((password) => ({ password, algorithm }))),
  );
});

test("which shapes of lwe are taken, and their sizes", async () => {
  const random = seededRandom("shapes");
  const cases = numbers(6000).map(() => {
    const size = [256, 1000, 2048, 4096 + random(9000), 300_000][random(5)];
    const count = 1 + random(2 ** (1 + random(27)));
    const columns = 2048 * random(2 ** random(9)) + (random(40) === 0 ? 64 : 0);
    return {
      shape: [
        size,
        count,
        1 + random(Math.min(count, 4)),
        columns,
        2048 * random(2) * random(3),
        random(2) * random(9),
        12 + random(22),
      ],
    };
  });
  await requireAgreementOnBothKinds(cases);
});
