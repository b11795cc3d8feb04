// The messages of proto/blindfetch/v1 that the module reads. Those that are hashed have every field.

import type { Message } from "./protobuf.js";

export const TABLE_LAYOUT = {
  recordFormat: [1, "string"],
  columns: [2, "string", "repeated"],
  keyColumn: [3, "string"],
  homeSlots: [4, "uint64"],
  keyCount: [5, "uint64"],
  recordBytes: [6, "uint64"],
  partitionColumn: [7, "string"],
  onDuplicate: [8, "string"],
  maxValue: [9, "uint64"],
  noCompress: [10, "bool"],
  keyParts: [11, "string", "repeated"],
  hasStoredKeys: [12, "bool"],
  country: [13, "string"],
  hasNationalNumbers: [14, "bool"],
  compression: [15, "string"],
  pageKeys: [16, "uint64"],
  rangeKinds: [17, "string", "repeated"],
  hasUnmarkedNumbers: [18, "bool"],
} as const;

const PARTITIONS = {
  count: [1, "uint64"],
  slotBytes: [2, "uint64"],
  indexBytes: [3, "uint64"],
  indexHash: [4, "bytes"],
} as const;

const DELTA = {
  baseVersion: [1, "bytes"],
  recordCount: [2, "uint64"],
  keyCount: [3, "uint64"],
  partitionCount: [4, "uint64"],
  updates: [5, "uint64"],
  earlierBytes: [6, "uint64"],
} as const;

const HIDING = {
  publicKey: [1, "bytes"],
  label: [2, "bytes"],
  homeSlots: [3, "uint64"],
  sealedBytes: [4, "uint64"],
} as const;

export const MANIFEST = {
  version: [1, "bytes"],
  slotSize: [2, "uint64"],
  slotCount: [3, "uint64"],
  slotsPerLookup: [4, "uint64"],
  recordCount: [5, "uint64"],
  layout: [6, "string"],
  layoutRevision: [7, "uint32"],
  keyHash: [8, "string"],
  keyFormat: [9, "string"],
  catalogBytes: [10, "uint64"],
  catalogHash: [11, "bytes"],
  partitions: [12, PARTITIONS],
  batch: [13, { keys: [1, "uint64"], buckets: [2, "uint64"] }],
  lookupsPerKey: [14, "uint64"],
  updateData: [15, { bytes: [1, "uint64"], hash: [2, "bytes"] }],
  array: [16, { recordSize: [1, "uint64"] }],
  table: [17, TABLE_LAYOUT],
  files: [18, { fileBytes: [1, "uint64"] }],
  ctLog: [19, { rootHash: [1, "bytes"], homeSlots: [2, "uint64"], hashSlots: [3, "uint64"] }],
  hashes: [20, { algorithm: [1, "string"], homeSlots: [2, "uint64"] }],
  delta: [21, DELTA],
  signing: [22, { publicKey: [1, "bytes"], contentId: [2, "bytes"] }],
  hiding: [23, HIDING],
} as const;

export const HEAD = {
  name: [1, "string"],
  baseHash: [2, "bytes"],
  deltaHash: [3, "bytes"],
  serial: [4, "uint64"],
  expires: [5, "uint64"],
  partitionRoot: [6, "bytes"],
  partitionLinks: [7, "uint64"],
  partitionListHash: [8, "bytes"],
} as const;

const OFFER = { scheme: [1, "string"], revision: [2, "uint32"], parameters: [3, "bytes"] } as const;

const DATABASE = {
  name: [1, "string"],
  manifest: [2, MANIFEST],
  offers: [3, OFFER, "repeated"],
  party: [4, "uint32"],
  base: [10, { manifest: [2, MANIFEST], offers: [3, OFFER, "repeated"] }],
  head: [13, { head: [1, HEAD], publicKey: [2, "bytes"], signature: [3, "bytes"] }],
} as const;

export const DESCRIBE_RESPONSE = {
  databases: [1, DATABASE, "repeated"],
  otherDatabases: [6, "string", "repeated"],
} as const;

export const CATALOG_RESPONSE = { data: [1, "bytes"] } as const;

const FRAME = {
  query: [1, "uint32"],
  kind: [2, "uint32"],
  offset: [3, "uint64"],
  last: [4, "bool"],
  data: [5, "bytes"],
} as const;

export const FETCH_RESPONSE = { frame: [1, FRAME] } as const;

export const LWE_PARAMETERS = {
  degree: [1, "uint32"],
  primes: [2, "uint32", "repeated"],
  columns: [3, "uint64"],
  queryBits: [4, "uint32"],
  levels: [5, "uint32"],
  overlap: [6, "uint64"],
} as const;

export const KIND_QUERY = 1;
export const KIND_REPLY = 2;
export const KIND_PREAMBLE = 3;

export type Manifest = Message<typeof MANIFEST>;
export type TableLayout = Message<typeof TABLE_LAYOUT>;
export type Head = Message<typeof HEAD>;
export type Offer = Message<typeof OFFER>;
export type Database = Message<typeof DATABASE>;
