// What `lwe` fixes for every database. docs/how-it-works/lwe.md describes the scheme.

import { DEGREE, MODULUS } from "./ring.js";

export const MESSAGE_SCALE = Math.floor(MODULUS / 256);
export const GADGET = Math.floor(MODULUS / 2 ** 23);
export const BODY_BASE = 2 ** 15;

export function maskBase(level: number): number {
  return 2 ** 19 - 1 - 2 * level;
}

export const RESIDUE_BITS = 25;
/** In a query with levels, of the rotation key and the conjugation key. */
export const KEY_BITS = [47, 41] as const;
/** Of a level's key for masks, and its key for bodies. */
export const LEVEL_BITS = [37, 33] as const;
export const MASK_BITS = 18;
export const BODY_BITS = 11;

/** Returns the bytes of a polynomial that has this many bits for each coefficient. */
export function polyBytes(bits: number): number {
  return (DEGREE / 8) * bits;
}
