// The `hashes` layout: a fingerprint and a count for each hash of a breached password.

import { type Bytes, equal, fromHex, KIB, sha256 } from "../bytes.js";
import { quote, refuseMalformed, refuseManifest, refuseUnsupported } from "../errors.js";
import { normalHex } from "../keys/digits.js";
import {
  firstSlotOf,
  homeOf,
  type Matches,
  type OpenLayout,
  requireHomes,
  requireKeys,
} from "./layout.js";

const FINGERPRINT_BYTES = 7;
const DIGITS = new Map([
  ["sha1", 40],
  ["ntlm", 32],
]);

// Takes each entry's fingerprint, and the varint of its count plus one.
function forEachEntry(
  contents: Iterable<Bytes>,
  visit: (fingerprint: Bytes, varint: Bytes) => void,
): void {
  for (const slot of contents) {
    for (let start = 0; slot[start]; ) {
      let end = start + 1;
      while (slot[end - 1] >= 0x80) end++;
      const varint = slot.subarray(start, end);
      start = end + FINGERPRINT_BYTES;
      if (varint.length > 9 || start > slot.length || !varint.some((byte) => byte & 0x7f)) {
        refuseMalformed("entry");
      }
      visit(slot.subarray(end, start), varint);
    }
  }
}

export const openHashes: OpenLayout = (manifest) => {
  const { algorithm, homeSlots } =
    manifest.hashes ?? refuseManifest("it does not describe its hashes");
  const digits = DIGITS.get(algorithm) ?? refuseUnsupported("hash algorithm", algorithm);
  requireKeys(manifest, "sha256", "hex");
  requireHomes(manifest, homeSlots);
  if (manifest.slotSize * manifest.slotsPerLookup > 512 * KIB)
    refuseManifest("its look-ups are too large");

  return () => ({
    async ask(text) {
      const hex = normalHex(text) ?? "";
      const mixed = await sha256(fromHex(hex));
      const wanted = mixed.subarray(8, 8 + FINGERPRINT_BYTES);
      const find = (contents: Iterable<Bytes>): Matches => {
        const matches: Matches = new Map();
        forEachEntry(contents, (fingerprint, varint) => {
          if (!equal(fingerprint, wanted)) return;
          const count =
            varint.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n) - 1n;
          matches.set("", count === 0n ? [] : [{ hash: hex.toUpperCase(), count: String(count) }]);
        });
        return matches;
      };
      const fault = `${quote(text)} is not a hash of ${digits} hex digits; for a password, use passwordCounts`;
      return {
        firstSlot: firstSlotOf(manifest, homeOf(mixed, homeSlots)),
        fault: hex.length === digits ? undefined : fault,
        find,
      };
    },
    check: (contents) => forEachEntry(contents, () => {}),
  });
};
