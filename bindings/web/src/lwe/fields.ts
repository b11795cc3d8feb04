// Fields of up to 32 bits, packed least significant bit first with no gaps.

import type { Bytes } from "../bytes.js";

/** Returns the fields, in whole bytes. Each must fit `bits`. */
export function pack(count: number, bits: number, fieldAt: (index: number) => number): Bytes {
  const bytes = new Uint8Array(Math.ceil((count * bits) / 8));
  let pending = 0;
  let held = 0;
  let next = 0;
  for (let i = 0; i < count; i++) {
    pending += fieldAt(i) * (1 << held);
    for (held += bits; held >= 8; held -= 8) {
      bytes[next++] = pending;
      pending = Math.floor(pending / 256);
    }
  }
  if (held > 0) bytes[next] = pending;
  return bytes;
}

/** Returns all the fields of some bytes. It takes at most 24 bits a field. */
export function unpack(bytes: Bytes, bits: number): Int32Array {
  const fields = new Int32Array(Math.floor((8 * bytes.length) / bits));
  let pending = 0;
  let held = 0;
  let next = 0;
  for (let i = 0; i < fields.length; i++) {
    for (; held < bits; held += 8) pending |= bytes[next++] << held;
    fields[i] = pending & ((1 << bits) - 1);
    pending >>>= bits;
    held -= bits;
  }
  return fields;
}
