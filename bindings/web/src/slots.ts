// The rules about slots that hold for every layout: their sizes, and their checks or signatures.

import { type Bytes, concat, equal, GIB, littleEndian, MIB, sha256, utf8 } from "./bytes.js";
import { refuseManifest, VerificationError } from "./errors.js";
import { MANIFEST, type Manifest } from "./messages.js";
import { canonical } from "./protobuf.js";
import type { Run } from "./scheme.js";
import { verifierOf } from "./signatures.js";

// WebCrypto works on other threads, so it is given several slots at once.
const SLOTS_AT_ONCE = 256;

export function contentsBytes(manifest: Manifest): number {
  return manifest.slotSize - (manifest.signing ? 64 : 8);
}

/** Once the sizes have passed, their products are exact. */
export function requireSoundSizes(manifest: Manifest): void {
  const { slotSize, slotCount, slotsPerLookup } = manifest;
  if (contentsBytes(manifest) <= 0) refuseManifest("its slots have no room for contents");
  if (slotsPerLookup === 0 || slotsPerLookup > slotCount) {
    refuseManifest(`a look-up takes ${slotsPerLookup} of its ${slotCount} slots`);
  }
  if (slotSize * slotsPerLookup > 16 * GIB || slotSize * slotCount > 2 ** 48) {
    refuseManifest("it is larger than the limits");
  }
  if (manifest.catalogBytes > 256 * MIB) refuseManifest("its catalog is larger than the limit");
}

/** The slots of a run that have passed their checks. */
export class CheckedSlots {
  constructor(
    private readonly manifest: Manifest,
    private readonly run: Run,
    /** Whether they are all the slots, and have the hash that is the version. */
    readonly isWholeVersion: boolean,
  ) {}

  /** Returns the contents of `count` slots from the one with this index, or else of all. */
  *contents(first = this.run.first, count = Number.POSITIVE_INFINITY): Generator<Bytes> {
    const { slotSize } = this.manifest;
    const { bytes } = this.run;
    const start = (first - this.run.first) * slotSize;
    const end = Math.min(bytes.length, start + count * slotSize);
    for (let offset = start; offset < end; offset += slotSize) {
      yield bytes.subarray(offset, offset + contentsBytes(this.manifest));
    }
  }
}

/** Checks every slot of a run, wanted or not. Throws a VerificationError if any fails. */
export type SlotChecker = (run: Run) => Promise<CheckedSlots>;

export async function slotCheckerOf(manifest: Manifest): Promise<SlotChecker> {
  const { slotSize, slotCount, signing } = manifest;
  const verify = signing && (await verifierOf(signing.publicKey));

  const isIntact = async (index: number, slot: Bytes): Promise<boolean> => {
    const contents = slot.subarray(0, contentsBytes(manifest));
    const check = slot.subarray(contents.length);
    const number = littleEndian(index, 8);
    if (!signing || !verify) return equal((await sha256(number, contents)).subarray(0, 8), check);
    const hash = await sha256(contents);
    return verify(check, concat([utf8("blindfetch slot 1"), signing.contentId, number, hash]));
  };

  // The version is one hash of all the slots, which is far quicker to check than each of them.
  const isWholeVersion = async (bytes: Bytes): Promise<boolean> =>
    bytes.length === slotSize * slotCount &&
    equal(await sha256(bytes, canonical(manifest, [MANIFEST.version[0]])), manifest.version);

  const areIntact = async ({ first, bytes }: Run): Promise<boolean> => {
    const count = bytes.length / slotSize;
    for (let done = 0; done < count; done += SLOTS_AT_ONCE) {
      const some = Array.from({ length: Math.min(SLOTS_AT_ONCE, count - done) }, (_, i) => {
        const offset = (done + i) * slotSize;
        return isIntact(first + done + i, bytes.subarray(offset, offset + slotSize));
      });
      if ((await Promise.all(some)).includes(false)) return false;
    }
    return true;
  };

  return async ({ first, bytes }) => {
    const run = { first, bytes: bytes.subarray(0, (slotCount - first) * slotSize) };
    const isWhole = await isWholeVersion(run.bytes);
    if (isWhole || (await areIntact(run))) return new CheckedSlots(manifest, run, isWhole);
    throw new VerificationError(
      "the reply failed its check: the server's data is damaged or was tampered with; do not retry",
    );
  };
}
