// The records of `table` and `sorted`: their cells, their keys, and tombstones.

import { type ByteString, type Bytes, MIB, textOf, toByteString, utf8 } from "../bytes.js";
import {
  refuseMalformed,
  refuseManifest,
  refuseUnsupported,
  VerificationError,
} from "../errors.js";
import { keyFormatNamed } from "../keys/formats.js";
import type { Manifest, TableLayout } from "../messages.js";
import { memberText, parseObject } from "./json.js";
import type { Row } from "./layout.js";

const SPACE = 0x20;
const MINUS = 0x2d;

export interface StoredRecord {
  key: ByteString;
  /** A tombstone has none. */
  row?: Row;
}

export class CellReader {
  constructor(
    private readonly bytes: Bytes,
    public next = 0,
  ) {}

  /** Returns the next cells, or `undefined` if they run past the end. */
  take(count: number): Bytes[] | undefined {
    const cells = [];
    while (cells.length < count) {
      let size = -1;
      for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
        if (this.next >= this.bytes.length) return undefined;
        byte = this.bytes[this.next++];
        if (byte === 0 || scale > 2 ** 28) refuseMalformed("record");
        size += (byte & 0x7f) * scale;
      }
      if (size > this.bytes.length - this.next) return undefined;
      cells.push(this.bytes.subarray(this.next, this.next + size));
      this.next += size;
    }
    return cells;
  }

  require(count: number): Bytes[] {
    return this.take(count) ?? refuseMalformed("record");
  }
}

export class RecordFormat {
  readonly table: TableLayout;
  /** The cells of a stored record. */
  readonly width: number;
  private readonly isJson: boolean;
  private readonly keyCell: number;
  private readonly mostRecords: number;

  constructor(private readonly manifest: Manifest) {
    const table = manifest.table ?? refuseManifest("it does not describe its records");
    this.table = table;
    this.isJson = table.recordFormat === "json";
    if (!this.isJson && table.recordFormat !== "cells") {
      refuseUnsupported("record format", table.recordFormat);
    }
    const cells = this.isJson ? 1 : table.columns.length;
    const hasKeyCell = !this.isJson && table.keyParts.length === 0;
    this.keyCell = hasKeyCell ? table.columns.indexOf(table.keyColumn) : -1;
    this.width = cells + Number(table.hasStoredKeys);
    if (cells === 0 || (!table.hasStoredKeys && !this.isJson && this.keyCell < 0)) {
      refuseManifest("it has no key column");
    }
    if (manifest.delta && !table.hasStoredKeys) refuseManifest("its delta does not store its keys");
    const nameBytes = 1 + utf8(table.columns.join("")).length;
    this.mostRecords = Math.min((256 * MIB) / nameBytes, 2 ** 23 / cells);
  }

  /** Takes a stored record's cells. Throws a VerificationError if they are malformed. */
  read(stored: Bytes[]): StoredRecord {
    const { table } = this;
    const cells = table.hasStoredKeys ? stored.slice(1) : stored;
    const texts = cells.map((cell) => textOf(cell) ?? refuseMalformed("record"));
    if (!table.hasStoredKeys) {
      const text = this.isJson ? memberText(texts[0], table.keyColumn) : texts[this.keyCell];
      const format = keyFormatNamed(this.manifest.keyFormat);
      const key = format.normalize(text ?? refuseMalformed("record")) ?? refuseMalformed("record");
      return { key: toByteString(utf8(key)), row: this.rowOf(texts) };
    }
    const [front] = stored;
    if (front.length === 0 && this.keyCell >= 0) {
      return { key: toByteString(cells[this.keyCell]), row: this.rowOf(texts) };
    }
    const isTombstone = this.manifest.delta !== undefined && front[0] === MINUS;
    const isReadable = this.manifest.keyFormat === "range" || textOf(front) !== undefined;
    if (!isReadable || (!isTombstone && front[0] !== SPACE)) refuseMalformed("record");
    const key = toByteString(front.subarray(1));
    return isTombstone ? { key } : { key, row: this.rowOf(texts) };
  }

  /** Throws a VerificationError if one answer would have more records than a client takes. */
  requireAnswerable(records: number): void {
    if (records <= this.mostRecords) return;
    throw new VerificationError("the server sent an answer past a client's limits; do not retry");
  }

  private rowOf(texts: string[]): Row {
    if (this.isJson) return parseObject(texts[0]);
    return Object.fromEntries(this.table.columns.map((name, i) => [name, texts[i]]));
  }
}
