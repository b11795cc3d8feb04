// The `files` layout: each file lies in one slot, and the catalog says where. A match has it as
// `bytes`.

import { type Bytes, isWellFormed, textOf, toByteString, viewOf } from "../bytes.js";
import { quote, refuseManifest } from "../errors.js";
import { normalText } from "../keys/text.js";
import type { Manifest } from "../messages.js";
import { contentsBytes } from "../slots.js";
import { type OpenLayout, requireKeys } from "./layout.js";

const HEADER_BYTES = 28;
const MOST_NAME_BYTES = 4096;

interface Entry {
  slot: number;
  offset: number;
  size: number;
}

function readCatalog(manifest: Manifest, catalog: Bytes): Map<string, Entry> {
  const view = viewOf(catalog);
  const entries = new Map<string, Entry>();
  let previous = "";
  for (let start = 0; start < catalog.length; ) {
    const nameStart = start + HEADER_BYTES;
    const end = nameStart + (nameStart <= catalog.length ? view.getUint32(start + 24, true) : 0);
    if (end > catalog.length || end - nameStart > MOST_NAME_BYTES) {
      refuseManifest("an entry of its catalog is too long");
    }
    const [slot, offset, size] = [0, 8, 16].map((at) =>
      Number(view.getBigUint64(start + at, true)),
    );
    const bytes = catalog.subarray(nameStart, end);
    const name = textOf(bytes);
    const current = toByteString(bytes);
    if (name === undefined || current <= previous) {
      refuseManifest("the names of its catalog are not distinct UTF-8 in order");
    }
    if (slot >= manifest.slotCount || offset + size > contentsBytes(manifest)) {
      refuseManifest("a file lies outside the slots");
    }
    entries.set(name, { slot, offset, size });
    previous = current;
    start = end;
  }
  if (entries.size !== manifest.recordCount)
    refuseManifest("its catalog has the wrong number of files");
  return entries;
}

export const openFiles: OpenLayout = (manifest) => {
  requireKeys(manifest, "", "path");
  if (!manifest.files || manifest.slotsPerLookup !== 1)
    refuseManifest("its files do not lie in single slots");

  return (catalog) => {
    const entries = readCatalog(manifest, catalog);
    // Systems spell one name with composed or decomposed accents. Null stands for several files.
    const byLooseName = new Map<string | undefined, Entry | null>();
    for (const [name, entry] of entries) {
      const loose = normalText(name);
      if (loose) byLooseName.set(loose, byLooseName.has(loose) ? null : entry);
    }
    return {
      files: new Map(Array.from(entries, ([name, { size }]) => [name, size])),
      async ask(name) {
        // A hit makes the same searches as a miss, since the server sees when the query comes.
        const similar = byLooseName.get(normalText(name));
        const entry = entries.get(name) ?? similar;
        let fault = isWellFormed(name) ? undefined : `${quote(name)} is not well-formed text`;
        if (entry === null) {
          fault = `several names differ from ${quote(name)} only in their accents' encoding or in spaces`;
        }
        return {
          firstSlot: entry?.slot ?? 0,
          fault,
          find: ([slot]) =>
            new Map(
              entry ? [["", [{ bytes: slot.slice(entry.offset, entry.offset + entry.size) }]]] : [],
            ),
        };
      },
    };
  };
};
