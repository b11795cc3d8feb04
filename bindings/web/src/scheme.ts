// What a scheme is to the rest of the module. It fetches slots, and knows no keys.

import type { Bytes } from "./bytes.js";
import type { Expected } from "./frames.js";

/** Some whole slots, end to end, with their checks. */
export interface Run {
  first: number;
  bytes: Bytes;
}

/** Makes one Fetch call with these messages of queries, and returns the expected messages. */
export type Post = (queries: Bytes[], expected: Expected[]) => Promise<Bytes[]>;

/** The secrets and replies of some look-ups. None is used for another attempt. */
export interface Batch {
  /** Sends the queries and keeps the replies. It does the same whatever those hold. */
  fetch(post: Post): Promise<void>;
  /** Returns a run for each look-up. Call it only once every request has ended. */
  decode(): Run[];
  wipe(): void;
}

export interface Scheme {
  /** Returns about how many bytes this many look-ups move in all, or Infinity if it cannot. */
  traffic(lookups: number): number;
  /** Takes the first slot of each look-up. */
  batch(firstSlots: readonly number[]): Batch;
}
