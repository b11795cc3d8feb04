// Refuses a signed version that is older than one which this client saw some time ago.

import { toHex } from "./bytes.js";
import { InputError } from "./errors.js";
import { refuseUnsigned, type TrustedHead } from "./signatures.js";

/** Where serials are kept, such as `localStorage`. */
export interface SerialStore {
  getItem(name: string): string | null | undefined;
  setItem(name: string, value: string): void;
}

// The first time that a serial was seen, under one key.
interface Sighting {
  serial: number;
  version: string;
  time: number;
}

// Of one key, within the lag. Past this, the latest takes the place of the one before it.
const MOST_SIGHTINGS = 32;

export function storeInMemory(): SerialStore {
  const items = new Map<string, string>();
  return { getItem: (name) => items.get(name), setItem: (name, value) => items.set(name, value) };
}

export class Serials {
  /** `scope` names the server and the database. Only the `keys` that are trusted now count. */
  constructor(
    private readonly store: SerialStore,
    private readonly scope: string,
    private readonly keys: readonly string[],
    private readonly mostLag: number,
  ) {}

  /** Notes a head, or throws a VerificationError if it is a rollback. */
  admit({ head, publicKey }: TrustedHead, now = Date.now()): void {
    const version = toHex(head.baseHash) + toHex(head.deltaHash);
    // A time in the future counts as long past, so that setting the clock back allows nothing.
    const isBinding = ({ time }: Sighting): boolean =>
      time + this.mostLag <= now || time > now + this.mostLag;
    const all = this.keys.flatMap((key) => this.read(key));
    const least = Math.max(0, ...all.filter(isBinding).map(({ serial }) => serial));
    // A renewal has a higher serial, and makes its own version no older.
    if (head.serial < least && !all.some((one) => one.serial >= least && one.version === version)) {
      refuseUnsigned(`it has the serial ${head.serial}, and the later ${least} was seen here`);
    }
    if (all.some(({ serial }) => serial >= head.serial)) return;
    const key = toHex(publicKey);
    const own = this.read(key);
    const ownLeast = Math.max(0, ...own.filter(isBinding).map(({ serial }) => serial));
    const kept = own.filter(({ serial }) => serial >= ownLeast).slice(0, MOST_SIGHTINGS - 1);
    kept.push({ serial: head.serial, version, time: now });
    try {
      this.store.setItem(this.nameOf(key), JSON.stringify(kept));
    } catch (cause) {
      throw new InputError("the store given as `serials` cannot be written, and may be full", {
        cause,
      });
    }
  }

  private nameOf(key: string): string {
    return `blindfetch serials ${key} ${this.scope}`;
  }

  // What is damaged counts as nothing, and is then written afresh.
  private read(key: string): Sighting[] {
    try {
      const all: Sighting[] = JSON.parse(this.store.getItem(this.nameOf(key)) ?? "[]");
      return all.filter(({ serial, time }) => Number.isFinite(serial) && Number.isFinite(time));
    } catch {
      return [];
    }
  }
}
