// The bound on a reply's noise, for the worst contents, in units of 2^-32.

import { BODY_BASE, GADGET, KEY_BITS, LEVEL_BITS, maskBase, RESIDUE_BITS } from "./constants.js";
import { ERROR_DEVIATION } from "./random.js";
import { DEGREE, MODULUS } from "./ring.js";

const WORD = 2 ** 32;
const PACKING_NOISE = 400_000;

// The variance of a value that is uniform over a range of this width.
function uniform(width: number): number {
  return (width * width) / 12;
}

// The variance of a coefficient of a key that has an error of its own and is rounded to `bits`.
function keyVariance(bits: number, error: number): number {
  return (uniform(2 ** (2 * RESIDUE_BITS - bits)) + error * error) * (WORD / MODULUS) ** 2;
}

function levelsVariance(levels: number): number {
  const base = maskBase(0);
  const gate =
    uniform(base) * keyVariance(LEVEL_BITS[0], ERROR_DEVIATION) +
    uniform(BODY_BASE) * keyVariance(LEVEL_BITS[1], ERROR_DEVIATION) +
    (uniform(WORD / base) * 2) / 3;
  const keys = 2 * DEGREE * keyVariance(KEY_BITS[0], 0) + keyVariance(KEY_BITS[1], 0);
  return (
    levels * DEGREE * gate +
    levels * levels * uniform(WORD / BODY_BASE) +
    DEGREE * uniform(MODULUS / GADGET) * keys
  );
}

/** Returns whether a byte decodes with a margin of ten standard deviations. */
export function decodes(rows: number, queryBits: number, levels: number): boolean {
  const variance =
    PACKING_NOISE ** 2 +
    128 ** 2 * rows * uniform(2 ** (32 - queryBits)) +
    (levels > 0 ? levelsVariance(levels) : 0);
  return 10 * Math.sqrt(variance) <= 2 ** 23 - 2 ** 20;
}
