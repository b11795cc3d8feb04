// What a layout is to the rest of the module. It maps keys to slots and back, and knows no schemes.

import { type ByteString, type Bytes, viewOf } from "../bytes.js";
import { refuseManifest, refuseUnsupported } from "../errors.js";
import type { Manifest } from "../messages.js";

/** A record: a table's cells by their columns' names, a JSON object, or a hash and its count. */
export type Row = Record<string, unknown>;

/** The records of each key that matches. A key that a delta has deleted has none. */
export type Matches = Map<ByteString, Row[]>;

export interface Answer {
  records: Row[];
  /** For a prefix that more keys have than a page holds, the last of the page. */
  after?: string;
}

/** How keys are meant. None of it changes what is sent. */
export interface KeyOptions {
  isPrefix?: boolean;
  after?: string;
}

/** One key's look-up in one base or delta. */
export interface Question {
  firstSlot: number;
  /** Why the key has no answer, not even "absent". It is asked for like any other. */
  fault?: string;
  /** Takes the contents of the look-up's slots, which have passed `check`. It never throws. */
  find(contents: Iterable<Bytes>): Matches;
}

export interface Layout {
  /** It never throws, since declining to ask would tell the server something about the key. */
  ask(key: string, options: KeyOptions): Promise<Question>;
  /** Throws a VerificationError if the contents of some consecutive slots are malformed anywhere. */
  check?(contents: Iterable<Bytes>): void;
  /** Orders and cuts the matches of a base and its delta together, if they can be several. */
  answer?(matches: Matches): Answer;
  /** The size of each file, by its name. */
  files?: ReadonlyMap<string, number>;
}

/** Expands one zstd frame, whose contents have `size` bytes. */
export type Zstd = (frame: Uint8Array, size: number) => Uint8Array;

/** Checks a manifest, and returns what makes its layout from its catalog. */
export type OpenLayout = (manifest: Manifest, zstd?: Zstd) => (catalog: Bytes) => Layout;

export function requireKeys(manifest: Manifest, hash: string, format = manifest.keyFormat): void {
  if (manifest.keyHash !== hash) refuseUnsupported("key hash", manifest.keyHash);
  if (manifest.keyFormat !== format) refuseUnsupported("key format", manifest.keyFormat);
}

export function requireHomes(manifest: Manifest, homeSlots: number): void {
  if (homeSlots === 0 || homeSlots > manifest.slotCount) refuseManifest("its keys have no slots");
}

/** Returns the number in the first 8 bytes of a key's hash. */
export function hashNumber(hash: Bytes): bigint {
  return viewOf(hash).getBigUint64(0, true);
}

export function homeOf(hash: Bytes, homeSlots: number): number {
  return Number((hashNumber(hash) * BigInt(homeSlots)) >> 64n);
}

/** Returns where the look-up of a home starts. */
export function firstSlotOf(manifest: Manifest, home: number): number {
  return Math.min(home, manifest.slotCount - manifest.slotsPerLookup);
}
