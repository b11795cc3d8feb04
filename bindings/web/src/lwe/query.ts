// The client's cryptography for `lwe`: asking for a row, and decrypting its reply.

import { type Bytes, concat } from "../bytes.js";
import {
  BODY_BASE,
  BODY_BITS,
  GADGET,
  KEY_BITS,
  LEVEL_BITS,
  MASK_BITS,
  MESSAGE_SCALE,
  maskBase,
  polyBytes,
  RESIDUE_BITS,
} from "./constants.js";
import { pack, unpack } from "./fields.js";
import { publicPolynomials, sampleErrors } from "./random.js";
import { DEGREE, MODULUS, multiply, type Poly, PRIMES, positive, transform } from "./ring.js";
import type { Shape } from "./shape.js";

/** The uniform polynomials of one shape. A query's secret meets each of them once. */
export interface Polynomials {
  /** The rotation key's, and the conjugation key's. */
  keys: Poly[];
  rows: Poly[];
  /** For each level, that of its key for masks and then for bodies. */
  levels: Poly[];
}

const AUTOMORPHISMS = [5, 2 * DEGREE - 1];

export async function polynomialsOf(shape: Shape): Promise<Polynomials> {
  const seed = await shape.seed();
  const oneEach = async (labels: string[]): Promise<Poly[]> =>
    (await Promise.all(labels.map((label) => publicPolynomials(seed, label, 1)))).flat();
  const [keys, rows, levels] = await Promise.all([
    oneEach(["rotation", "conjugation"]),
    publicPolynomials(seed, "rows", Math.ceil(shape.rows / DEGREE)),
    oneEach(Array.from({ length: shape.levels }, (_, l) => [`mask ${l}`, `body ${l}`]).flat()),
  ]);
  return { keys, rows, levels };
}

function packResidues(coefficients: Float64Array): Bytes {
  return concat(PRIMES.map((prime) => pack(DEGREE, RESIDUE_BITS, (i) => coefficients[i] % prime)));
}

function packRounded(coefficients: Float64Array, bits: number): Bytes {
  const unit = 2 ** (2 * RESIDUE_BITS - bits);
  const lowRange = 2 ** (bits - RESIDUE_BITS);
  const rounded = (i: number): number => Math.floor(coefficients[i] / unit + 0.5);
  const high = (i: number): number => Math.floor(rounded(i) / lowRange);
  return concat([
    pack(DEGREE, RESIDUE_BITS, high),
    pack(DEGREE, bits - RESIDUE_BITS, (i) => rounded(i) - high(i) * lowRange),
  ]);
}

function packScaled(coefficients: Float64Array, count: number, bits: number): Bytes {
  const scale = 2 ** bits / MODULUS;
  const mask = 2 ** bits - 1;
  return pack(count, bits, (i) => (Math.floor(coefficients[i] * scale + 0.5) & mask) >>> 0);
}

/** Returns a query for a row and a path. `secret` must be fresh, and decrypts the reply. */
export function makeQuery(
  shape: Shape,
  polys: Polynomials,
  secret: Int8Array,
  row: number,
  path: readonly number[],
): Bytes {
  const transformed = transform(secret);
  const terms = new Int8Array(DEGREE);
  const pieces: Bytes[] = [];
  // Sends poly * secret + a fresh error + scale * terms.
  const encrypt = (poly: Poly, scale: number, write: (body: Float64Array) => Bytes): void => {
    const body = multiply(poly, transformed);
    const errors = sampleErrors();
    for (let i = 0; i < DEGREE; i++) body[i] = positive(body[i] + errors[i] + scale * terms[i]);
    pieces.push(write(body));
    body.fill(0);
    errors.fill(0);
  };

  AUTOMORPHISMS.forEach((exponent, key) => {
    for (let i = 0; i < DEGREE; i++) {
      const image = (i * exponent) % (2 * DEGREE);
      terms[image % DEGREE] = image < DEGREE ? secret[i] : -secret[i];
    }
    encrypt(polys.keys[key], GADGET, (body) =>
      shape.levels > 0 ? packRounded(body, KEY_BITS[key]) : packResidues(body),
    );
  });
  polys.rows.forEach((poly, block) => {
    // Every coefficient is written, so that no index depends on the row.
    for (let i = 0; i < DEGREE; i++) terms[i] = Number(block * DEGREE + i === row);
    const count = Math.min(DEGREE, shape.rows - block * DEGREE);
    encrypt(poly, MESSAGE_SCALE, (body) => packScaled(body, count, shape.queryBits));
  });
  path.forEach((bit, level) => {
    for (let i = 0; i < DEGREE; i++) terms[i] = bit * secret[i];
    const scale = -Math.floor(MODULUS / maskBase(level));
    encrypt(polys.levels[2 * level], scale, (body) => packRounded(body, LEVEL_BITS[0]));
    terms.fill(0)[0] = bit;
    encrypt(polys.levels[2 * level + 1], Math.floor(MODULUS / BODY_BASE), (body) =>
      packRounded(body, LEVEL_BITS[1]),
    );
  });
  transformed.fill(0);
  terms.fill(0);
  return concat(pieces);
}

/** Returns the bytes of a reply's columns. With no levels, its masks are in the preamble. */
export function decryptReply(
  shape: Shape,
  secret: Int8Array,
  reply: Bytes,
  preamble: Bytes,
): Bytes {
  const transformed = transform(secret);
  const maskBytes = polyBytes(MASK_BITS);
  const groupBytes = shape.replyBytes / shape.replyGroups;
  const bytes = new Uint8Array(shape.replyGroups * DEGREE);
  for (let group = 0; group < shape.replyGroups; group++) {
    const own = reply.subarray(group * groupBytes, (group + 1) * groupBytes);
    const mask = (shape.levels > 0 ? own : preamble.subarray(group * maskBytes)).subarray(
      0,
      maskBytes,
    );
    const body = unpack(own.subarray(-polyBytes(BODY_BITS)), BODY_BITS);
    const product = multiply(transform(unpack(mask, MASK_BITS)), transformed);
    for (let i = 0; i < DEGREE; i++) {
      // The product is under 2^29 in size, so the ring holds it exactly.
      const exact = product[i] - MODULUS * Number(product[i] > MODULUS / 2);
      const phase = (body[i] << (32 - BODY_BITS)) - (exact << (32 - MASK_BITS));
      bytes[group * DEGREE + i] = (phase + 2 ** 23) >>> 24;
    }
    product.fill(0);
  }
  transformed.fill(0);
  return bytes;
}
