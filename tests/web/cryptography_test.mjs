// What a right answer does not show: that secrets and errors are there, fresh and well distributed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inner, numbers, seededBytes } from "./support.mjs";

const { DEGREE, MODULUS, PRIMES, multiply, transform } = await inner("lwe/ring");
const { sampleErrors, sampleTernary } = await inner("lwe/random");
const { makeQuery, polynomialsOf } = await inner("lwe/query");
const { Shape } = await inner("lwe/shape");
const { encode } = await inner("protobuf");

const Q = BigInt(MODULUS);
const centred = (value) => Number(((((value + Q / 2n) % Q) + Q) % Q) - Q / 2n);
const deviation = (values) => Math.sqrt(values.reduce((sum, x) => sum + x * x, 0) / values.length);

function shapeOf(slotCount, levels) {
  const manifest = { version: new Uint8Array(32), slotSize: 2048, slotCount, slotsPerLookup: 1 };
  const primes = PRIMES.flatMap((prime) => [...encode({ 2: prime })]);
  return new Shape(
    manifest,
    Uint8Array.of(...encode({ 1: DEGREE, 3: 8192, 4: 32, 5: levels }), ...primes),
  );
}

// Returns a function that gives the next polynomial's fields of some bits.
function fieldsOf(bytes) {
  let rest = BigInt(`0x${Buffer.from(bytes).reverse().toString("hex")}`);
  return (bits) => {
    let poly = BigInt.asUintN(bits * DEGREE, rest);
    rest >>= BigInt(bits * DEGREE);
    return numbers(DEGREE).map(() => {
      const field = BigInt.asUintN(bits, poly);
      poly >>= BigInt(bits);
      return field;
    });
  };
}

test("products are those of the schoolbook, even at the extremes", () => {
  const top = PRIMES[1] - 1;
  const random = (seed) =>
    [...new Int32Array(seededBytes(seed, 4 * DEGREE).buffer)].map((x) => x % top);
  for (const [first, second] of [
    [random("a"), random("b")],
    [Array(DEGREE).fill(top), Array(DEGREE).fill(-top)],
  ]) {
    const product = multiply(transform(first), transform(second));
    for (let k = 0; k < DEGREE; k += 23) {
      const sum = first.reduce(
        (all, x, i) => all + BigInt(x * (i <= k ? second[k - i] : -second[DEGREE + k - i])),
        0n,
      );
      assert.equal(BigInt(product[k]), ((sum % Q) + Q) % Q);
    }
  }
});

test("secrets are uniform and errors are Gaussian", () => {
  const expect = (sample, chance) => {
    const counts = new Map();
    for (let i = 0; i < 500; i++) for (const x of sample()) counts.set(x, (counts.get(x) ?? 0) + 1);
    for (let x = -31; x <= 31; x++) {
      const mean = 500 * DEGREE * chance(x);
      assert.ok(
        Math.abs((counts.get(x) ?? 0) - mean) <= 7 * Math.sqrt(mean) + (mean > 0 ? 6 : 0),
        `the count of ${x}`,
      );
    }
  };
  expect(sampleTernary, (x) => (Math.abs(x) <= 1 ? 1 / 3 : 0));
  expect(sampleErrors, (x) => Math.exp(-((x / 3.2) ** 2) / 2) / (3.2 * Math.sqrt(2 * Math.PI)));
});

test("each key has an error of its own", async () => {
  const shape = shapeOf(4 * DEGREE, 0);
  const polys = await polynomialsOf(shape);
  const secret = sampleTernary();
  const errorsOf = (query) => {
    const next = fieldsOf(query);
    return [5, 2 * DEGREE - 1].map((exponent, key) => {
      const [residues] = [next(25), next(25)];
      const expected = [...multiply(polys.keys[key], transform(secret))].map(BigInt);
      secret.forEach((s, i) => {
        const image = (i * exponent) % (2 * DEGREE);
        expected[image % DEGREE] += (Q >> 23n) * BigInt(image < DEGREE ? s : -s);
      });
      const prime = BigInt(PRIMES[0]);
      return residues.map((r, i) => Number((r - ((expected[i] + Q) % Q) + Q + 100n) % prime) - 100);
    });
  };
  const all = [0, 1].flatMap(() => errorsOf(makeQuery(shape, polys, secret, 0, [])));
  for (const errors of all)
    assert.ok(Math.abs(deviation(errors) - 3.2) < 0.35, `${deviation(errors)}`);
  assert.equal(new Set(all.map(String)).size, 4);
});

test("every part of a query with levels is masked by a polynomial of its own", async () => {
  const shape = shapeOf(8 * DEGREE, 2);
  const polys = await polynomialsOf(shape);
  assert.equal(new Set([...polys.keys, ...polys.rows, ...polys.levels].map(String)).size, 8);
  const secret = sampleTernary();
  const next = fieldsOf(makeQuery(shape, polys, secret, DEGREE + 5, [0, 0]));
  const rounded = (bits) => {
    const high = next(25);
    return next(bits - 25).map((low, i) => (high[i] << 25n) + (low << BigInt(50 - bits)));
  };
  const less = (values, poly) => {
    const mask = multiply(poly, transform(secret));
    return values.map((value, i) => centred(value - BigInt(mask[i])));
  };
  rounded(47);
  rounded(41);
  const selection = polys.rows.flatMap((poly) =>
    less(
      next(32).map((word) => (word * Q) >> 32n),
      poly,
    ),
  );
  assert.deepEqual(
    selection.flatMap((x, row) =>
      Math.abs(x) > 2 ** 18 ? [[row, Math.round((256 * x) / MODULUS)]] : [],
    ),
    [[DEGREE + 5, 1]],
  );
  polys.levels.forEach((poly, i) => {
    assert.ok(deviation(less(rounded(i % 2 ? 33 : 37), poly)) < 2 ** 17);
  });
});
