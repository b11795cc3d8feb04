// The layouts that the module reads, by the names that manifests give them.

import { equal, toHex } from "../bytes.js";
import { InputError, refuseManifest, refuseUnsupported } from "../errors.js";
import type { Manifest } from "../messages.js";
import { requireSoundSizes } from "../slots.js";
import { openArray } from "./array.js";
import { openFiles } from "./files.js";
import { openHashes } from "./hashes.js";
import type { OpenLayout } from "./layout.js";
import { openSorted } from "./sorted.js";
import { openTable } from "./table.js";

const LAYOUTS = new Map([
  ["table", { open: openTable, revision: 3, hasDeltas: true }],
  ["sorted", { open: openSorted, revision: 2, hasDeltas: true }],
  ["hashes", { open: openHashes, revision: 2, hasDeltas: true }],
  ["array", { open: openArray, revision: 1, hasDeltas: false }],
  ["files", { open: openFiles, revision: 1, hasDeltas: false }],
]);

/** Throws an InputError that names whatever the module lacks. */
export const openLayout: OpenLayout = (manifest, zstd) => {
  requireSoundSizes(manifest);
  const kind = LAYOUTS.get(manifest.layout) ?? refuseUnsupported("layout", manifest.layout);
  const revision = manifest.layoutRevision;
  if (revision === 0 || revision > Math.max(kind.revision, manifest.signing ? 2 : 1)) {
    refuseUnsupported("layout revision", String(revision));
  }
  if (manifest.hiding) {
    throw new InputError("the database has hidden records, which this module does not read");
  }
  if (manifest.delta && !kind.hasDeltas) refuseUnsupported("kind of delta", manifest.layout);
  if (manifest.keyFormat === "word") refuseUnsupported("key format", "word");
  if (manifest.lookupsPerKey > 1)
    refuseUnsupported("number of look-ups a key", `${manifest.lookupsPerKey}`);
  return kind.open(manifest, zstd);
};

export function requireDeltaOf(base: Manifest, delta: Manifest): void {
  const settings = ({ layout, keyFormat, hashes, table, signing }: Manifest): string =>
    JSON.stringify([
      [layout, keyFormat, hashes?.algorithm, signing && toHex(signing.publicKey)],
      [table?.recordFormat, table?.columns, table?.keyColumn, table?.keyParts],
      [table?.partitionColumn, table?.country, table?.pageKeys],
    ]);
  const isOverBase = delta.delta && equal(delta.delta.baseVersion, base.version);
  if (!isOverBase || base.delta || settings(base) !== settings(delta)) {
    refuseManifest("its delta and its base do not belong together");
  }
}
