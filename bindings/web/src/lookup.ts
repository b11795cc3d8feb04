// One attempt at some keys in one description: first every request, and only then any decoding.

import type { Connection } from "./connect.js";
import type { Description, Part, Version } from "./description.js";
import { InputError } from "./errors.js";
import { fetchMessages } from "./frames.js";
import type { Answer, KeyOptions, Matches, Question } from "./layouts/layout.js";
import type { Offer } from "./messages.js";
import { encode } from "./protobuf.js";
import type { Batch, Run } from "./scheme.js";
import type { CheckedSlots } from "./slots.js";

/** The answer for a key, or why it is unfit. */
export type Outcome = Answer | { fault: string };

// The look-ups in a base or a delta. They need no request if the client has all its slots.
interface PartLookup {
  part: Part;
  questions: Question[];
  source: { offer: Offer; batch: Batch } | { slots: CheckedSlots };
}

function cheapestOffer(part: Part, lookups: number): Part["offers"][number] {
  return part.offers.reduce((best, one) =>
    one.scheme.traffic(lookups) < best.scheme.traffic(lookups) ? one : best,
  );
}

// Returns the slots of each look-up. It checks all that was decoded, wanted or not.
async function checkedSlotsOf({ part, questions, source }: PartLookup): Promise<CheckedSlots[]> {
  if ("slots" in source) return questions.map(() => source.slots);
  const all = [];
  for (const run of source.batch.decode()) all.push(await checkRun(part.version, run));
  return all;
}

async function checkRun(version: Version, run: Run): Promise<CheckedSlots> {
  const slots = await version.checkSlots(run);
  version.layout.check?.(slots.contents());
  return slots;
}

export class Lookup {
  private constructor(
    readonly description: Description,
    private readonly parts: PartLookup[],
  ) {}

  /** Takes at least one key. Whether it throws depends only on their number. */
  static async plan(
    description: Description,
    keys: readonly string[],
    options: KeyOptions,
    mostBytes: number,
  ): Promise<Lookup> {
    const parts: PartLookup[] = [];
    let traffic = 0;
    for (const part of description.parts) {
      const { layout, slots } = part.version;
      const { offer, scheme } = cheapestOffer(part, keys.length);
      traffic += slots ? 0 : scheme.traffic(keys.length);
      if (traffic > mostBytes) {
        throw new InputError(
          Number.isFinite(traffic)
            ? `${keys.length} look-ups would move ${traffic} bytes, past maxTraffic`
            : "the database's shape is past this module's limits",
        );
      }
      const questions = await Promise.all(keys.map((key) => layout.ask(key, options)));
      const firstSlots = questions.map(({ firstSlot }) => firstSlot);
      parts.push({
        part,
        questions,
        source: slots ? { slots } : { offer, batch: scheme.batch(firstSlots) },
      });
    }
    return new Lookup(description, parts);
  }

  get makesRequests(): boolean {
    return this.parts.some(({ source }) => "batch" in source);
  }

  /**
   * Makes the requests of the base and the delta at once, and ends only when both have. If the
   * description `isKept` from an earlier call, the server refuses them unless it is still current.
   */
  async fetch(connection: Connection, isKept: boolean): Promise<void> {
    const { name, party, manifest } = this.description.database;
    const fetches = this.parts.map(async ({ part, source }) => {
      if ("slots" in source) return;
      const { scheme, revision, parameters } = source.offer;
      const offer = encode({ 1: scheme, 2: revision, 3: parameters });
      const open = { 1: name, 2: part.version.manifest.version, 3: offer, 6: true };
      let confirmation = isKept ? { 7: manifest?.version, 8: party } : {};
      await source.batch.fetch((queries, expected) => {
        const message = encode({ ...open, ...confirmation });
        confirmation = {};
        return fetchMessages(connection, message, queries, expected);
      });
    });
    await Promise.allSettled(fetches);
    await Promise.all(fetches);
  }

  /**
   * Checks and keeps what was downloaded whole, once `fetch` has ended well. It must come before
   * `decode`, whose failure could depend on a key, since the server sees what is not asked for again.
   */
  async keepDownloads(): Promise<void> {
    for (const one of this.parts) {
      if ("slots" in one.source || one.source.offer.scheme !== "trivial") continue;
      const slots = await checkRun(one.part.version, one.source.batch.decode()[0]);
      one.source = { slots };
      if (slots.isWholeVersion) one.part.version.slots = slots;
    }
  }

  /** Returns an outcome for each key. */
  async decode(): Promise<Outcome[]> {
    const slots: CheckedSlots[][] = [];
    for (const part of this.parts) slots.push(await checkedSlotsOf(part));
    const top = this.parts[this.parts.length - 1];
    return top.questions.map(({ fault }, key) => {
      if (fault !== undefined) return { fault };
      // The delta comes last, so its records replace the base's, and its tombstones remove them.
      const matches: Matches = new Map();
      this.parts.forEach(({ part, questions }, index) => {
        const { firstSlot, fault, find } = questions[key];
        if (fault !== undefined) return;
        const contents = slots[index][key].contents(
          firstSlot,
          part.version.manifest.slotsPerLookup,
        );
        for (const [found, rows] of find(contents)) {
          if (rows.length > 0) matches.set(found, rows);
          else matches.delete(found);
        }
      });
      return top.part.version.layout.answer?.(matches) ?? { records: [...matches.values()].flat() };
    });
  }

  wipe(): void {
    for (const { source } of this.parts) if ("batch" in source) source.batch.wipe();
  }
}
