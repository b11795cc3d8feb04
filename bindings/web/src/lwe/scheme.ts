// The `lwe` scheme: which rows a look-up needs, and how their queries share messages and requests.

import { type Bytes, concat, MIB } from "../bytes.js";
import { KIND_PREAMBLE, KIND_REPLY, type Manifest } from "../messages.js";
import type { Batch, Post, Run, Scheme } from "../scheme.js";
import { decryptReply, makeQuery, type Polynomials, polynomialsOf } from "./query.js";
import { sampleTernary } from "./random.js";
import { type Place, Shape } from "./shape.js";

// It bounds the public polynomials, which are kept, to about 128 MiB.
const MOST_QUERY_BYTES = 16 * MIB;

class LweBatch implements Batch {
  private readonly secrets: Int8Array[] = [];
  private readonly answers: { reply: Bytes; preamble: Bytes }[] = [];

  constructor(
    private readonly shape: Shape,
    private readonly slotSize: number,
    private readonly polynomials: () => Promise<Polynomials>,
    private readonly places: Place[],
  ) {}

  async fetch(post: Post): Promise<void> {
    const { shape, secrets } = this;
    const { preambleBytes, replyBytes } = shape;
    const polys = await this.polynomials();
    const total = this.places.length * shape.rowsPerLookup;
    while (secrets.length < total) {
      const messages: Bytes[] = [];
      const expected =
        preambleBytes > 0 ? [{ kind: KIND_PREAMBLE, query: 0, bytes: preambleBytes }] : [];
      while (messages.length < shape.window && secrets.length < total) {
        const count = Math.min(shape.queriesPerMessage, total - secrets.length);
        expected.push({ kind: KIND_REPLY, query: messages.length, bytes: count * replyBytes });
        messages.push(concat(Array.from({ length: count }, () => this.nextQuery(polys))));
      }
      const replies = await post(messages, expected);
      const preamble = preambleBytes > 0 ? replies.splice(0, 1)[0] : new Uint8Array();
      for (const message of replies) {
        for (let start = 0; start < message.length; start += replyBytes) {
          this.answers.push({ reply: message.subarray(start, start + replyBytes), preamble });
        }
      }
    }
  }

  // A reply may start and end within a slot, and such slots are left out.
  decode(): Run[] {
    const { shape, slotSize } = this;
    return this.places.map(({ start }, lookup) => {
      const rows = Array.from({ length: shape.rowsPerLookup }, (_, row) => {
        const query = lookup * shape.rowsPerLookup + row;
        const { reply, preamble } = this.answers[query];
        const bytes = decryptReply(shape, this.secrets[query], reply, preamble);
        if (shape.rowsPerLookup === 1) return bytes;
        return bytes.subarray(0, shape.runBytes - (row % shape.rowsPerRun) * shape.columns);
      });
      const first = Math.ceil(start / slotSize);
      const bytes = concat(rows).subarray(first * slotSize - start);
      return { first, bytes: bytes.subarray(0, bytes.length - (bytes.length % slotSize)) };
    });
  }

  wipe(): void {
    for (const secret of this.secrets) secret.fill(0);
  }

  private nextQuery(polys: Polynomials): Bytes {
    const { shape, secrets } = this;
    const { firstRow, path } = this.places[Math.floor(secrets.length / shape.rowsPerLookup)];
    const row = firstRow + (secrets.length % shape.rowsPerLookup);
    const secret = sampleTernary();
    secrets.push(secret);
    return makeQuery(shape, polys, secret, row, path);
  }
}

/** Throws a VerificationError for parameters that are weak or may not decode. */
export function lweScheme(manifest: Manifest, parameters: Bytes): Scheme {
  const shape = new Shape(manifest, parameters);
  let polys: Promise<Polynomials> | undefined;
  const polynomials = (): Promise<Polynomials> => {
    polys ??= polynomialsOf(shape);
    return polys;
  };
  return {
    traffic(lookups) {
      if (shape.queryBytes > MOST_QUERY_BYTES) return Number.POSITIVE_INFINITY;
      const queries = lookups * shape.rowsPerLookup;
      const posts = Math.ceil(queries / (shape.queriesPerMessage * shape.window));
      return posts * shape.preambleBytes + queries * (shape.queryBytes + shape.replyBytes);
    },
    batch(firstSlots) {
      const places = firstSlots.map((slot) => shape.placeOf(slot));
      return new LweBatch(shape, manifest.slotSize, polynomials, places);
    },
  };
}
