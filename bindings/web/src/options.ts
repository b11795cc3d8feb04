// A client's options, and their checks.

import { type Bytes, MIB, toHex } from "./bytes.js";
import type { Endpoint, Exchange } from "./connect.js";
import { InputError, quote } from "./errors.js";
import type { Zstd } from "./layouts/layout.js";
import { type SerialStore, Serials, storeInMemory } from "./serials.js";
import { readPublicKeys } from "./signatures.js";

export interface Options {
  /** The database's name. It is needed if the server has several, or with `publisherKey`. */
  db?: string;
  /** By default, whichever of those on offer moves fewer bytes. */
  scheme?: "lwe" | "trivial";
  token?: string;
  /** Takes only what this key signed: the text of a public key in PEM, or several. */
  publisherKey?: string | readonly string[];
  /** Keeps the serials of signed versions, to refuse a rollback. By default, the client's memory. */
  serials?: SerialStore;
  /** For how many milliseconds after seeing a version an earlier one is still taken; 600,000. */
  maxLag?: number;
  /** The most milliseconds for each request; 60,000. */
  timeout?: number;
  /** The most bytes of a catalog, and of one call's queries and replies; 256 MiB. */
  maxTraffic?: number;
  /** Allows `http:` beyond loopback. */
  allowPlaintext?: boolean;
  /** A decompressor, without which a compressed table is refused. */
  zstd?: Zstd;
  /** Is told of each request that has been answered. */
  onExchange?: (exchange: Exchange) => void;
}

export interface Settings extends Endpoint {
  db: string;
  scheme?: string;
  publisherKeys: Bytes[];
  serials: Serials;
  maxTraffic: number;
  zstd?: Zstd;
}

const isNumberFrom = (least: number, most: number) => (value: unknown) =>
  typeof value === "number" && value >= least && value <= most;
const isOfType = (type: string) => (value: unknown) => typeof value === type;

const CHECKS: Record<keyof Options, [expects: string, test: (value: unknown) => boolean]> = {
  db: ["a string", isOfType("string")],
  scheme: ['"lwe" or "trivial"', (value) => value === "lwe" || value === "trivial"],
  token: [
    "16 to 4,096 characters of ASCII, with no spaces",
    (value) => typeof value === "string" && /^\s*[!-~]{16,4096}\s*$/.test(value),
  ],
  publisherKey: ["the text of a key", (value) => [value].flat().length > 0],
  serials: [
    "like localStorage",
    (value) => [Object(value).getItem, Object(value).setItem].every(isOfType("function")),
  ],
  maxLag: ["milliseconds, from 0", isNumberFrom(0, Number.MAX_SAFE_INTEGER)],
  timeout: ["milliseconds, from 1 to 2^31 - 1", isNumberFrom(1, 2 ** 31 - 1)],
  maxTraffic: ["bytes, from 1 to 2^30", isNumberFrom(1, 2 ** 30)],
  allowPlaintext: ["true or false", isOfType("boolean")],
  zstd: ["a function", isOfType("function")],
  onExchange: ["a function", isOfType("function")],
};

function urlOf(server: string | URL, allowsPlaintext: boolean): URL {
  let url: URL | undefined;
  try {
    url = new URL(server);
  } catch {
    // It is refused below.
  }
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new InputError(
      "the server should be a URL such as https://pir.example.org:8443, with no user or query",
    );
  }
  const isLoopback = /^(?:localhost|127(?:\.[0-9]+){3}|\[::1\])$/.test(url.hostname);
  if (url.protocol === "http:" && !isLoopback && !allowsPlaintext) {
    throw new InputError(`${url.origin} is not encrypted; use https, or give allowPlaintext`);
  }
  return new URL(url.origin + url.pathname.replace(/\/?$/, "/"));
}

/** Throws an InputError for an option that is unknown or wrong. */
export function settingsOf(server: string | URL, options: Options): Settings {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.keys(CHECKS).includes(name)) {
      throw new InputError(
        `this module has no option ${quote(name)}; it has ${Object.keys(CHECKS).join(", ")}`,
      );
    }
    const [expects, test] = CHECKS[name as keyof Options];
    if (value !== undefined && !test(value)) throw new InputError(`${name} should be ${expects}`);
  }
  if (!globalThis.crypto?.subtle) {
    throw new InputError(
      "there is no WebCrypto here; a page has it only over https or on localhost",
    );
  }
  const url = urlOf(server, options.allowPlaintext ?? false);
  const db = options.db ?? "";
  // A key that is undefined, as from a setting that is missing, must not turn the checks off.
  const publisherKeys =
    "publisherKey" in options ? [options.publisherKey].flat().flatMap(readPublicKeys) : [];
  if (publisherKeys.length > 0 && db === "") {
    throw new InputError(
      "publisherKey needs db, or the server could choose among the publisher's databases",
    );
  }
  const store = options.serials ?? storeInMemory();
  return {
    url,
    token: options.token?.trim(),
    timeout: options.timeout ?? 60_000,
    onExchange: options.onExchange,
    db,
    scheme: options.scheme,
    publisherKeys,
    serials: new Serials(
      store,
      `${url} ${db}`,
      publisherKeys.map(toHex),
      options.maxLag ?? 600_000,
    ),
    maxTraffic: options.maxTraffic ?? 256 * MIB,
    zstd: options.zstd,
  };
}
