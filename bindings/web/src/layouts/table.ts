// The `table` layout: records in the order of their keys' hashes, end to end across slots.

import {
  type ByteString,
  type Bytes,
  concat,
  GIB,
  sha256,
  toByteString,
  utf8,
  viewOf,
} from "../bytes.js";
import { refuseMalformed, refuseManifest, refuseUnsupported } from "../errors.js";
import { KeyRules } from "../keys/rules.js";
import { contentsBytes } from "../slots.js";
import {
  firstSlotOf,
  hashNumber,
  homeOf,
  type Matches,
  type OpenLayout,
  type Row,
  requireHomes,
  requireKeys,
} from "./layout.js";
import { CellReader, RecordFormat, type StoredRecord } from "./records.js";
import { expandFrame } from "./zstd.js";

const HEADER_BYTES = 4;
const MOST_PACKED_SLOTS = 2 ** 16;

// Gives the cells of each whole record in some consecutive slots. It fails unless every slot's
// header agrees with where the records lie, so reading from any later slot gives the same records.
function* cellsOf(contents: Iterable<Bytes>, capacity: number, width: number): Generator<Bytes[]> {
  const slots = [...contents];
  const firsts = slots.map((slot) => viewOf(slot).getUint32(0, true));
  const stream = concat(slots.map((slot) => slot.subarray(HEADER_BYTES)));
  if (firsts.some((first) => first > capacity)) refuseMalformed("record");
  let checked = firsts.findIndex((first) => first < capacity);
  if (checked < 0) return;
  const reader = new CellReader(stream, checked * capacity + firsts[checked++]);
  const checkHeadersUpTo = (position: number): void => {
    for (; checked < firsts.length && checked * capacity <= position; checked++) {
      if (firsts[checked] !== Math.min(position - checked * capacity, capacity)) {
        refuseMalformed("record");
      }
    }
  };
  for (;;) {
    while (stream[reader.next] === 0) reader.next += capacity - (reader.next % capacity);
    checkHeadersUpTo(reader.next);
    const cells = reader.take(width);
    if (!cells) break;
    yield cells;
  }
  checkHeadersUpTo(stream.length);
}

// Every hash of the catalog is compared, so that no index depends on the key.
function packedHomeOf(hash: Bytes, catalog: Bytes): number {
  const number = hashNumber(hash);
  const firsts = viewOf(catalog);
  let home = 0;
  for (let i = 0; i < catalog.length; i += 8)
    home += Number(firsts.getBigUint64(i, true) <= number);
  return home;
}

export const openTable: OpenLayout = (manifest, zstd) => {
  const { slotCount, catalogBytes } = manifest;
  const format = new RecordFormat(manifest);
  const { compression, homeSlots } = format.table;
  const rules = new KeyRules(manifest.keyFormat, format.table);
  const capacity = contentsBytes(manifest) - HEADER_BYTES;
  requireKeys(manifest, "sha256");
  requireHomes(manifest, capacity > 0 ? homeSlots : 0);
  if (compression !== "" && (compression !== "zstd" || !zstd)) {
    const advice = "; build it with --no-compress, or give the option `zstd` a decompressor";
    refuseUnsupported("compression", compression, compression === "zstd" ? advice : "");
  }
  if (manifest.slotSize * manifest.slotsPerLookup > GIB)
    refuseManifest("its look-ups are too large");
  if (
    catalogBytes !== 0 &&
    (slotCount > MOST_PACKED_SLOTS || catalogBytes !== 8 * (slotCount - 1))
  ) {
    refuseManifest("its catalog does not have a hash for each slot");
  }

  function* recordsOf(contents: Iterable<Bytes>): Generator<StoredRecord> {
    if (compression === "" || !zstd) {
      for (const cells of cellsOf(contents, capacity, format.width)) yield format.read(cells);
      return;
    }
    let lastKey: ByteString | undefined;
    for (const [frame] of cellsOf(contents, capacity, 1)) {
      const records = expandFrame(frame, zstd);
      for (const reader = new CellReader(records); reader.next < records.length; ) {
        const startsFrame = reader.next === 0;
        const record = format.read(reader.require(format.width));
        // An answer is then no larger than a frame, which is expanded whatever the key.
        if (startsFrame && record.key === lastKey) refuseMalformed("record");
        lastKey = record.key;
        yield record;
      }
    }
  }

  // A key's records lie together, and `check` has counted no others.
  function find(key: ByteString, contents: Iterable<Bytes>): Matches {
    let rows: Row[] | undefined;
    let isPast = false;
    for (const record of recordsOf(contents)) {
      isPast ||= rows !== undefined && record.key !== key;
      if (isPast || record.key !== key) continue;
      rows ??= [];
      if (record.row) rows.push(record.row);
    }
    return new Map(rows ? [[key, rows]] : []);
  }

  return (catalog) => ({
    async ask(text) {
      const { key, fault } = rules.normal(text);
      const bytes = utf8(key);
      const hash = await sha256(bytes);
      const home = catalogBytes === 0 ? homeOf(hash, homeSlots) : packedHomeOf(hash, catalog);
      return {
        firstSlot: firstSlotOf(manifest, home),
        fault,
        find: (contents) => find(toByteString(bytes), contents),
      };
    },
    check(contents) {
      let lastKey: ByteString | undefined;
      let repeats = 0;
      for (const { key } of recordsOf(contents)) {
        repeats = key === lastKey ? repeats + 1 : 1;
        lastKey = key;
        format.requireAnswerable(repeats);
      }
    },
  });
};
