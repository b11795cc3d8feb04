// The frames of a compressed table. The caller's decompressor sees only a frame of a checked size.

import { type Bytes, GIB } from "../bytes.js";
import { refuseMalformed } from "../errors.js";
import type { Zstd } from "./layout.js";

const MAGIC = 0xfd2fb528;
const MOST_GROWTH = 100;
const RUN_LENGTH_BLOCK = 1;

// Reads the headers of a zstd frame and of its blocks, as RFC 8878 has them.
function measure(frame: Bytes): { size: number; used: number } {
  let used = 0;
  const number = (bytes: number): number => {
    used += bytes;
    if (used > frame.length) refuseMalformed("record");
    return frame.subarray(used - bytes, used).reduceRight((sum, byte) => 256 * sum + byte, 0);
  };
  if (number(4) !== MAGIC) refuseMalformed("record");
  const flags = number(1);
  const isOneSegment = (flags & 0x20) !== 0;
  const sizeBytes = [Number(isOneSegment), 2, 4, 8][flags >> 6];
  if (sizeBytes === 0) refuseMalformed("record");
  used += Number(!isOneSegment) + [0, 1, 2, 4][flags & 3];
  const size = number(sizeBytes) + (sizeBytes === 2 ? 256 : 0);
  for (let header = 0; (header & 1) === 0; ) {
    header = number(3);
    used += ((header >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : header >> 3;
  }
  number(flags & 4); // the checksum has 4 bytes, if that bit is set
  return { size, used };
}

/** Returns a frame's records. Throws a VerificationError if it is malformed or past the limits. */
export function expandFrame(frame: Bytes, zstd: Zstd): Bytes {
  if (frame[0] === 0) return frame.subarray(1);
  const { size, used } = measure(frame);
  if (size <= Math.min(MOST_GROWTH * frame.length, GIB)) {
    try {
      const records = new Uint8Array(zstd(frame.subarray(0, used), size));
      if (records.length === size) return records;
    } catch {
      // It is refused below.
    }
  }
  return refuseMalformed("record");
}
