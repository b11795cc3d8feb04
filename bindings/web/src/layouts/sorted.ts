// The `sorted` layout: one slot has a page of keys in order, or the ranges that hold some points.

import {
  type ByteString,
  type Bytes,
  fromByteString,
  GIB,
  textOf,
  toByteString,
  utf8,
} from "../bytes.js";
import { quote, refuseMalformed, refuseManifest, refuseUnsupported } from "../errors.js";
import { kindsCompare, rangeOf, readPoint } from "../keys/ranges.js";
import { KeyRules } from "../keys/rules.js";
import type { TableLayout } from "../messages.js";
import {
  type Answer,
  type KeyOptions,
  type Matches,
  type OpenLayout,
  requireKeys,
} from "./layout.js";
import { CellReader, RecordFormat, type StoredRecord } from "./records.js";

const MOST_SLOTS = 2 ** 24;
const MOST_PAGE_KEYS = 10_000;

// What differs between keys and ranges.
interface Order {
  /** `least` is the key whose slot holds every match. */
  search(
    text: string,
    options: KeyOptions,
  ): { least: ByteString; fault?: string; matches(key: ByteString): boolean };
  isKey(key: ByteString): boolean;
  answer(matches: Matches): Answer;
}

function compare<Value>(first: Value, second: Value): number {
  return Number(first > second) - Number(first < second);
}

function orderOfKeys(keyFormat: string, table: TableLayout): Order {
  const rules = new KeyRules(keyFormat, table);
  const { pageKeys } = table;
  if (pageKeys === 0 || pageKeys > MOST_PAGE_KEYS) refuseManifest("its page has no sound size");
  return {
    search(text, { isPrefix, after }) {
      const normal = rules.normal(text, isPrefix);
      const last = after === undefined ? undefined : rules.normal(after);
      const wanted = toByteString(utf8(normal.key));
      const from = last ? `${toByteString(utf8(last.key))}\0` : "";
      return {
        least: wanted > from ? wanted : from,
        fault: last?.fault ?? normal.fault,
        matches: (key) => (isPrefix ? key.startsWith(wanted) && key >= from : key === wanted),
      };
    },
    isKey: () => true,
    answer(matches) {
      const page = [...matches].sort(([a], [b]) => compare(a, b)).slice(0, pageKeys);
      const records = page.flatMap(([, rows]) => rows);
      if (matches.size <= pageKeys) return { records };
      return { records, after: rules.textOf(textOf(fromByteString(page[pageKeys - 1][0])) ?? "") };
    },
  };
}

function orderOfRanges(table: TableLayout): Order {
  return {
    search(text) {
      const point = readPoint(text);
      const least = point?.bytes ?? "";
      const other = table.rangeKinds.find((kind) => !kindsCompare(kind, point?.kind ?? kind));
      let fault = point
        ? undefined
        : `${quote(text)} is not an integer, an IP address or a date as YYYY-MM-DD`;
      if (other !== undefined) {
        fault = `${quote(text)} is of the kind ${point?.kind}, and the database's ranges are of the kind ${quote(other)}`;
      }
      const matches = (key: ByteString): boolean => {
        const range = rangeOf(key);
        return range !== undefined && range.start <= least && least <= range.end;
      };
      return { least, fault, matches };
    },
    isKey: (key) => rangeOf(key) !== undefined,
    answer(matches) {
      const narrowestFirst = [...matches].sort(
        ([a], [b]) => compare(rangeOf(a)?.width, rangeOf(b)?.width) || compare(a, b),
      );
      return { records: narrowestFirst.flatMap(([, rows]) => rows) };
    },
  };
}

function readCatalog(catalog: Bytes, slotCount: number): ByteString[] {
  const leastKeys: ByteString[] = [];
  const reader = new CellReader(catalog);
  while (reader.next < catalog.length && leastKeys.length < slotCount) {
    const key = toByteString(reader.require(1)[0]);
    if (key <= (leastKeys.at(-1) ?? "")) refuseManifest("the keys of its catalog are not in order");
    leastKeys.push(key);
  }
  if (leastKeys.length + 1 !== slotCount)
    refuseManifest("its catalog does not have a key for each slot");
  return leastKeys;
}

function slotOf(key: ByteString, leastKeys: ByteString[]): number {
  let low = 0;
  for (let high = leastKeys.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (leastKeys[middle] <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const openSorted: OpenLayout = (manifest) => {
  const format = new RecordFormat(manifest);
  const { table } = format;
  const order =
    manifest.keyFormat === "range" ? orderOfRanges(table) : orderOfKeys(manifest.keyFormat, table);
  requireKeys(manifest, "");
  if (table.compression !== "") refuseUnsupported("compression", table.compression);
  if (manifest.slotCount > MOST_SLOTS) refuseManifest("it has too many slots");
  if (manifest.slotsPerLookup !== 1 || manifest.slotSize > GIB || !table.hasStoredKeys) {
    refuseManifest("its look-ups are not single slots of sorted keys");
  }

  function* recordsOf(slot: Bytes): Generator<StoredRecord> {
    for (const reader = new CellReader(slot); slot[reader.next]; ) {
      yield format.read(reader.require(format.width));
    }
  }

  return (catalog) => {
    const leastKeys = readCatalog(catalog, manifest.slotCount);
    return {
      async ask(text, options) {
        const { least, fault, matches } = order.search(text, options);
        const find = ([slot]: Iterable<Bytes>): Matches => {
          const found: Matches = new Map();
          for (const { key, row } of recordsOf(slot)) {
            if (!matches(key)) continue;
            if (!found.has(key)) found.set(key, []);
            if (row) found.get(key)?.push(row);
          }
          return found;
        };
        return { firstSlot: slotOf(least, leastKeys), fault, find };
      },
      check(contents) {
        for (const slot of contents) {
          let count = 0;
          for (const { key } of recordsOf(slot)) {
            if (!order.isKey(key)) refuseMalformed("record");
            format.requireAnswerable(++count);
          }
        }
      },
      answer: order.answer,
    };
  };
};
