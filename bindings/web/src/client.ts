// The module's interface: a method for each kind of database.

import { isWellFormed, toHex } from "./bytes.js";
import { InputError, quote } from "./errors.js";
import { hashPassword } from "./keys/password.js";
import type { Answer, Row } from "./layouts/layout.js";
import type { Outcome } from "./lookup.js";
import type { Manifest } from "./messages.js";
import { type Options, settingsOf } from "./options.js";
import { Session } from "./session.js";

export interface CallOptions {
  /** Aborting it ends the call's requests, and the call then throws the signal's reason. */
  signal?: AbortSignal;
}

/** Some records in the order of their keys. */
export interface Page {
  records: Row[];
  /** If more keys have the prefix, what to give as `after` for the next page. */
  after?: string;
}

/** What a server says of its database. */
export interface Info {
  name: string;
  layout: string;
  keyFormat: string;
  /** Of a table; empty otherwise. */
  keyColumn: string;
  records: number;
  /** Of all the slots that a look-up scans. */
  bytes: number;
  /** In hex. */
  version: string;
}

const METHODS = new Map([
  ["table", "get"],
  ["sorted", "get or getPrefix"],
  ["hashes", "passwordCounts or get"],
  ["array", "getBytes"],
  ["files", "getBytes"],
]);

function requireLayout({ layout }: Manifest, ...layouts: string[]): void {
  if (layouts.includes(layout)) return;
  throw new InputError(
    `the database has the layout ${quote(layout)}; ask with ${METHODS.get(layout)}`,
  );
}

// Returns a copy, which the caller cannot change while the look-up runs.
function strings(values: readonly string[], what: string): string[] {
  if (Array.isArray(values) && Array.from(values).every((one) => typeof one === "string"))
    return [...values];
  throw new InputError(`give ${what}`);
}

function resultsOf<Result>(outcomes: Outcome[], convert: (answer: Answer) => Result): Result[] {
  const results = outcomes.map((outcome) => ("fault" in outcome ? undefined : convert(outcome)));
  for (const outcome of outcomes) {
    if ("fault" in outcome) throw Object.assign(new InputError(outcome.fault), { results });
  }
  return results as Result[];
}

/** Reads records from one server, which cannot learn which. Several calls may run at once. */
export class Client {
  private readonly session: Session;

  /** `server` is the URL of a server's `--http` port. Nothing is sent until the first call. */
  constructor(server: string | URL, options: Options = {}) {
    this.session = new Session(settingsOf(server, options));
  }

  /** Returns a key's records, or none if it is absent. */
  async get(key: string, call: CallOptions = {}): Promise<Row[]> {
    return (await this.getMany(strings([key], "the key as a string"), call))[0];
  }

  /** Returns the records of each key. The keys share requests and the server's scans. */
  async getMany(keys: readonly string[], call: CallOptions = {}): Promise<Row[][]> {
    const asked = strings(keys, "the keys as an array of strings");
    const outcomes = await this.lookUp(asked, ["table", "sorted", "hashes"], call);
    return resultsOf(outcomes, ({ records }) => records);
  }

  /** Returns a page of the records whose keys start with a prefix, in a `sorted` database. */
  async getPrefix(prefix: string, call: CallOptions & { after?: string } = {}): Promise<Page> {
    const { after } = call;
    const [asked] = strings([prefix, after ?? ""], "the prefix and `after` as strings");
    const keysFor = async (manifest: Manifest): Promise<string[]> => {
      requireLayout(manifest, "sorted");
      if (manifest.keyFormat === "range")
        throw new InputError("ranges have no prefixes; ask with get");
      return [asked];
    };
    const outcomes = await this.session.lookUp(
      keysFor,
      { isPrefix: true, after: after ?? undefined },
      call.signal,
    );
    return resultsOf(outcomes, (page) => page)[0];
  }

  /** Returns how often each password was breached. No part of one, or of its hash, is sent. */
  async passwordCounts(passwords: readonly string[], call: CallOptions = {}): Promise<number[]> {
    const asked = strings(passwords, "the passwords as an array of strings");

    if (asked.length === 0) return [];
    const keysFor = async (manifest: Manifest): Promise<string[]> => {
      requireLayout(manifest, "hashes");
      return Promise.all(asked.map((one) => hashPassword(one, manifest.hashes?.algorithm ?? "")));
    };
    const outcomes = await this.session.lookUp(keysFor, {}, call.signal);
    const unfit = { fault: "a password has a lone surrogate, which is not text" };
    return resultsOf(
      outcomes.map((outcome, i) => (isWellFormed(asked[i]) ? outcome : unfit)),
      ({ records }) => Number(records[0]?.count ?? 0),
    );
  }

  /** Returns a file by its name, or `undefined` if it is absent; or an array's record by its index. */
  async getBytes(key: string | number, call: CallOptions = {}): Promise<Uint8Array | undefined> {
    const asked = strings([typeof key === "number" ? String(key) : key], "a name or an index");
    const outcomes = await this.lookUp(asked, ["files", "array"], call);
    return resultsOf(outcomes, ({ records }) => records[0]?.bytes as Uint8Array | undefined)[0];
  }

  /** Returns the size of each file by its name, which is public. */
  async listFiles(call: CallOptions = {}): Promise<Map<string, number>> {
    const { manifest, layout } = (await this.session.describe(call.signal)).parts[0].version;
    requireLayout(manifest, "files");
    return new Map(layout.files ?? []);
  }

  /** Describes the database afresh. Calling it early also spares the first look-up a round trip. */
  async info(call: CallOptions = {}): Promise<Info> {
    const { database, parts } = await this.session.describe(call.signal);
    const manifests = parts.map(({ version }) => version.manifest);
    const top = manifests[manifests.length - 1];
    return {
      name: database.name,
      layout: top.layout,
      keyFormat: top.keyFormat,
      keyColumn: top.table?.keyColumn ?? "",
      records: (top.delta ?? top).recordCount,
      bytes: manifests.reduce((sum, { slotSize, slotCount }) => sum + slotSize * slotCount, 0),
      version: toHex(top.version),
    };
  }

  private async lookUp(
    keys: string[],
    layouts: string[],
    { signal }: CallOptions,
  ): Promise<Outcome[]> {
    if (keys.length === 0) return [];
    const keysFor = async (manifest: Manifest): Promise<string[]> => {
      requireLayout(manifest, ...layouts);
      return keys;
    };
    return this.session.lookUp(keysFor, {}, signal);
  }
}
