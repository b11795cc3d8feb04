// One Fetch call: whole messages out, and whole messages of known sizes back.

import { type Bytes, MIB } from "./bytes.js";
import type { Connection } from "./connect.js";
import { refuseMalformed } from "./errors.js";
import { FETCH_RESPONSE, KIND_QUERY } from "./messages.js";
import { decode, encode } from "./protobuf.js";

export const FRAME_BYTES = MIB - 64;

/** A message that the server owes. */
export interface Expected {
  kind: number;
  query: number;
  bytes: number;
}

/** Returns the most that a message of this size takes in a stream, with its frames' fields. */
export function streamBytes(bytes: number): number {
  return bytes + 64 * (1 + Math.floor(bytes / FRAME_BYTES));
}

/** Sends an encoded Open and some queries, and returns the expected messages. */
export async function fetchMessages(
  connection: Connection,
  open: Bytes,
  queries: readonly Bytes[],
  expected: readonly Expected[],
): Promise<Bytes[]> {
  const requests = [encode({ 1: open })];
  queries.forEach((message, query) => {
    for (let offset = 0; offset < message.length; offset += FRAME_BYTES) {
      const data = message.subarray(offset, offset + FRAME_BYTES);
      const last = offset + data.length === message.length;
      requests.push(
        encode({ 2: encode({ 1: query, 2: KIND_QUERY, 3: offset, 4: last, 5: data }) }),
      );
    }
  });
  const mostBytes = expected.reduce((sum, { bytes }) => sum + streamBytes(bytes), 0);
  const messages: Bytes[] = [];
  let message = new Uint8Array();
  let offset = 0;
  for (const response of await connection.stream("Fetch", requests, mostBytes)) {
    const { frame } = decode(FETCH_RESPONSE, response);
    const owed = expected[messages.length];
    if (!frame || !owed || frame.kind !== owed.kind || frame.query !== owed.query) {
      refuseMalformed("frame");
    }
    const end = Math.min(offset + FRAME_BYTES, owed.bytes);
    if (
      frame.offset !== offset ||
      frame.data.length !== end - offset ||
      frame.last !== (end === owed.bytes)
    ) {
      refuseMalformed("frame");
    }
    if (offset === 0) message = new Uint8Array(owed.bytes);
    message.set(frame.data, offset);
    offset = frame.last ? 0 : end;
    if (frame.last) messages.push(message);
  }
  if (messages.length < expected.length) refuseMalformed("stream, which lacks a reply");
  return messages;
}
