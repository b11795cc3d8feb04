// Asks a server what it has, and checks all of that before any query is made.

import { type Bytes, concat, equal, MIB, sha256 } from "./bytes.js";
import type { Connection } from "./connect.js";
import { InputError, printable, quote, refuseMalformed, refuseManifest } from "./errors.js";
import { streamBytes } from "./frames.js";
import type { Layout } from "./layouts/layout.js";
import { openLayout, requireDeltaOf } from "./layouts/registry.js";
import { lweScheme } from "./lwe/scheme.js";
import {
  CATALOG_RESPONSE,
  type Database,
  DESCRIBE_RESPONSE,
  type Manifest,
  type Offer,
} from "./messages.js";
import type { Settings } from "./options.js";
import { canonical, decode, encode } from "./protobuf.js";
import type { Scheme } from "./scheme.js";
import { requireSigned, type TrustedHead } from "./signatures.js";
import { type CheckedSlots, type SlotChecker, slotCheckerOf } from "./slots.js";
import { trivialScheme } from "./trivial.js";

/** What a client keeps of one base or delta while its manifest stands. None depends on a key. */
export interface Version {
  manifest: Manifest;
  layout: Layout;
  checkSlots: SlotChecker;
  /** All its slots, once they have been downloaded and checked. */
  slots?: CheckedSlots;
}

/** A base or a delta, and the offers for it that the module can take. */
export interface Part {
  version: Version;
  offers: { offer: Offer; scheme: Scheme }[];
}

export interface Description {
  database: Database;
  /** The base, and then any delta. */
  parts: Part[];
  /** Where the client has a publisher's key. */
  trusted?: TrustedHead;
  /** When it was asked for, in milliseconds since 1970. */
  time: number;
}

async function askDatabase(connection: Connection, name: string): Promise<Database> {
  const body = await connection.unary("Describe", encode({ 2: name }), 4 * MIB);
  const { databases, otherDatabases } = decode(DESCRIBE_RESPONSE, body);
  const isOnly = name === "" && databases.length === 1;
  const database = databases.find((one) => isOnly || one.name === name);
  if (database) return database;
  const fault = name === "" ? "several databases" : `no database ${quote(name)}`;
  const names = [...otherDatabases, ...databases.map((one) => one.name)].join(", ");
  throw new InputError(`the server has ${fault}; choose with db from: ${printable(names)}`);
}

// A weak offer refuses the server, even if another would have been chosen.
function usableOffers(manifest: Manifest, offers: Offer[], wanted?: string): Part["offers"] {
  const known = offers.flatMap((offer) => {
    if (offer.scheme === "lwe" && (offer.revision === 1 || offer.revision === 2)) {
      return [{ offer, scheme: lweScheme(manifest, offer.parameters) }];
    }
    const isTrivial = offer.scheme === "trivial" && offer.revision === 1;
    return isTrivial ? [{ offer, scheme: trivialScheme(manifest) }] : [];
  });
  // Downloading a small delta shows nothing, whichever scheme its base is asked with.
  const usable = known.filter(
    ({ offer }) =>
      !wanted || offer.scheme === wanted || (manifest.delta && offer.scheme === "trivial"),
  );
  if (usable.length > 0) return usable;
  const names = offers.map(({ scheme, revision }) => `${scheme} (revision ${revision})`).join(", ");
  throw new InputError(
    `the server offers ${printable(names || "nothing")}, and this client takes ${wanted ?? "lwe or trivial"}`,
  );
}

async function askCatalog(
  connection: Connection,
  name: string,
  manifest: Manifest,
  mostBytes: number,
): Promise<Bytes> {
  const size = manifest.catalogBytes;
  if (size === 0) return new Uint8Array();
  if (size > mostBytes) throw new InputError(`the catalog has ${size} bytes, past maxTraffic`);
  const request = encode({ 1: name, 2: manifest.version, 3: true });
  const pieces = [];
  for (const response of await connection.stream("Catalog", [request], streamBytes(size))) {
    pieces.push(decode(CATALOG_RESPONSE, response).data);
    if (pieces.length > 1024) refuseMalformed("catalog");
  }
  const catalog = concat(pieces);
  if (catalog.length === size && equal(await sha256(catalog), manifest.catalogHash)) return catalog;
  return refuseManifest("its catalog does not match it");
}

/** What has not changed since `earlier` is not downloaded again. */
export async function describe(
  connection: Connection,
  settings: Settings,
  earlier?: Description,
): Promise<Description> {
  const time = Date.now();
  const database = await askDatabase(connection, settings.db);
  const { publisherKeys } = settings;
  const trusted =
    publisherKeys.length > 0 ? await requireSigned(database, publisherKeys) : undefined;
  const hasBase = database.base ?? database.manifest?.delta;
  const opened = (hasBase ? [database.base, database] : [database]).map((part) => {
    const manifest = part?.manifest ?? refuseManifest("it is missing");
    const withCatalog = openLayout(manifest, settings.zstd);
    return {
      manifest,
      withCatalog,
      offers: usableOffers(manifest, part?.offers ?? [], settings.scheme),
    };
  });
  if (hasBase) requireDeltaOf(opened[0].manifest, opened[1].manifest);

  const parts: Part[] = [];
  for (const { manifest, withCatalog, offers } of opened) {
    const version = earlier?.parts.find((part) =>
      equal(canonical(part.version.manifest), canonical(manifest)),
    )?.version ?? {
      manifest,
      checkSlots: await slotCheckerOf(manifest),
      layout: withCatalog(
        await askCatalog(connection, database.name, manifest, settings.maxTraffic),
      ),
    };
    parts.push({ version, offers });
  }
  return { database, parts, trusted, time };
}
