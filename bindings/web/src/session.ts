// What a client keeps between look-ups, and when it asks again.

import { Connection, statusOf } from "./connect.js";
import { type Description, describe } from "./description.js";
import { BlindfetchError, VerificationError } from "./errors.js";
import type { KeyOptions } from "./layouts/layout.js";
import { Lookup, type Outcome } from "./lookup.js";
import type { Manifest } from "./messages.js";
import type { Settings } from "./options.js";
import { hasExpired } from "./signatures.js";

// A renewed head has the same version, so only a new description brings it.
const KEPT_MILLISECONDS = 300_000;
const MOST_STALE_TRIES = 8;
const PAUSES = [250, 500, 1000, 2000];

/** Returns the keys to ask of a database, or throws an InputError if it is of the wrong kind. */
export type KeysFor = (manifest: Manifest) => Promise<readonly string[]>;

function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
  });
}

// Only the status of a call leads to another attempt, and no key affects that.
async function retrying<Result>(
  attempt: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let stale = 1, busy = 0; ; ) {
    try {
      return await attempt();
    } catch (error) {
      const status = statusOf(error);
      if (status === "failed_precondition" && stale++ < MOST_STALE_TRIES) continue;
      const isBusy = status === "resource_exhausted" || status === "unavailable";
      if (!isBusy || busy === PAUSES.length) throw error;
      await pause(PAUSES[busy++] * (0.5 + Math.random()), signal);
    }
  }
}

export class Session {
  private latest?: Description;
  private isLatestInDoubt = false;

  constructor(private readonly settings: Settings) {}

  /** Returns a fresh description. */
  async describe(signal?: AbortSignal): Promise<Description> {
    const description = await retrying(
      () => this.describeAgain(new Connection(this.settings, signal)),
      signal,
    );
    if (description.trusted) this.settings.serials.admit(description.trusted);
    return description;
  }

  async lookUp(keysFor: KeysFor, options: KeyOptions, signal?: AbortSignal): Promise<Outcome[]> {
    const connection = new Connection(this.settings, signal);
    const lookup = await retrying(() => this.fetch(connection, keysFor, options), signal);
    // From here on nothing is sent, and all that is kept is settled before any reply is decrypted.
    try {
      await lookup.keepDownloads();
      const { trusted } = lookup.description;
      if (trusted) this.settings.serials.admit(trusted);
      return await lookup.decode();
    } catch (cause) {
      if (cause instanceof BlindfetchError) throw cause;
      throw new VerificationError("what the server sent cannot be read; do not retry", { cause });
    } finally {
      lookup.wipe();
    }
  }

  private async describeAgain(connection: Connection): Promise<Description> {
    this.isLatestInDoubt = true;
    this.latest = await describe(connection, this.settings, this.latest);
    this.isLatestInDoubt = false;
    return this.latest;
  }

  private kept(): Description | undefined {
    const { latest } = this;
    if (!latest || this.isLatestInDoubt) return undefined;
    const isOld = Math.abs(Date.now() - latest.time) > KEPT_MILLISECONDS;
    return isOld || (latest.trusted && hasExpired(latest.trusted.head)) ? undefined : latest;
  }

  private async fetch(
    connection: Connection,
    keysFor: KeysFor,
    options: KeyOptions,
  ): Promise<Lookup> {
    const plan = async (description: Description): Promise<Lookup> => {
      const keys = await keysFor(description.parts[0].version.manifest);
      return Lookup.plan(description, keys, options, this.settings.maxTraffic);
    };
    // What does not suit a kept description may suit the current one. And only a request confirms
    // that it is current, which slots that are already here do not make.
    const kept = this.kept();
    const planned = kept && (await plan(kept).catch(() => undefined));
    const lookup = planned?.makesRequests
      ? planned
      : await plan(await this.describeAgain(connection));
    try {
      await lookup.fetch(connection, lookup === planned);
      return lookup;
    } catch (error) {
      lookup.wipe();
      if (error instanceof BlindfetchError) this.isLatestInDoubt = true;
      throw error;
    }
  }
}
