// As much of Protobuf as the service's messages need, and their canonical encoding.

import { type Bytes, concat, littleEndian, textOf, utf8 } from "./bytes.js";
import { refuseMalformed } from "./errors.js";

type FieldType = "uint32" | "uint64" | "bool" | "string" | "bytes" | Schema;

/** The fields of a message, by name, in the order of their numbers. */
export interface Schema {
  readonly [name: string]: readonly [number: number, type: FieldType, repeated?: "repeated"];
}

type ValueOf<Type> = Type extends "uint32" | "uint64"
  ? number
  : Type extends "bool"
    ? boolean
    : Type extends "string"
      ? string
      : Type extends Schema
        ? Message<Type>
        : Bytes;

// A field as the canonical encoding sees it, with none of a number's bits lost.
type Exact = bigint | Bytes | Decoded;
const EXACT = Symbol();

interface Decoded {
  readonly [EXACT]: [number: number, value: Exact][];
}

/** A decoded message. A number past 2^53 is rounded, and a missing message is `undefined`. */
export type Message<S extends Schema> = Decoded & {
  readonly [Name in keyof S]: S[Name][2] extends "repeated"
    ? ValueOf<S[Name][1]>[]
    : S[Name][1] extends Schema
      ? ValueOf<S[Name][1]> | undefined
      : ValueOf<S[Name][1]>;
};

const VARINT = 0;
const FIXED_64 = 1;
const SIZED = 2;
const FIXED_32 = 5;

// Counts the fields of one message and of all within it. Each takes far more memory than its bytes.
class Budget {
  private left = 2 ** 18;

  spend(fields: number): void {
    this.left -= fields;
    if (this.left < 0) refuseMalformed("message, which has too many fields");
  }
}

class Reader {
  private next = 0;

  constructor(private readonly bytes: Bytes) {}

  get isAtEnd(): boolean {
    return this.next === this.bytes.length;
  }

  take(size: number): Bytes {
    if (size > this.bytes.length - this.next) refuseMalformed("message");
    this.next += size;
    return this.bytes.subarray(this.next - size, this.next);
  }

  varint(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.take(1)[0];
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return BigInt.asUintN(64, value);
    }
    return refuseMalformed("message");
  }

  value(wireType: number): bigint | Bytes {
    if (wireType === VARINT) return this.varint();
    if (wireType === SIZED) return this.take(Number(this.varint()));
    if (wireType !== FIXED_64 && wireType !== FIXED_32) refuseMalformed("message");
    return this.take(wireType === FIXED_64 ? 8 : 4);
  }
}

function isInteger(type: FieldType): boolean {
  return type === "uint32" || type === "uint64" || type === "bool";
}

function exactOf(type: FieldType, value: bigint | Bytes, budget: Budget): Exact {
  if (isInteger(type) !== (typeof value === "bigint")) refuseMalformed("message");
  if (typeof value !== "bigint")
    return typeof type === "object" ? decode(type, value, budget) : value;
  if (type === "bool") return value === 0n ? 0n : 1n;
  return type === "uint32" ? BigInt.asUintN(32, value) : value;
}

function plainOf(type: FieldType, value: Exact | undefined): unknown {
  if (typeof type === "object") return value;
  if (isInteger(type)) return type === "bool" ? value === 1n : Number(value ?? 0);
  const bytes = value instanceof Uint8Array ? value : new Uint8Array();
  return type === "bytes" ? bytes : (textOf(bytes) ?? refuseMalformed("message"));
}

function unpack(packed: Bytes, budget: Budget): bigint[] {
  budget.spend(packed.length);
  const values = [];
  for (const reader = new Reader(packed); !reader.isAtEnd; ) values.push(reader.varint());
  return values;
}

/** Skips unknown fields. Throws a VerificationError for what is malformed. */
export function decode<S extends Schema>(
  schema: S,
  bytes: Bytes,
  budget = new Budget(),
): Message<S> {
  budget.spend(Object.keys(schema).length);
  const found = new Map<number, (bigint | Bytes)[]>();
  for (const [number] of Object.values(schema)) found.set(number, []);
  for (const reader = new Reader(bytes); !reader.isAtEnd; ) {
    budget.spend(1);
    const tag = Number(reader.varint());
    const value = reader.value(tag % 8);
    found.get(Math.floor(tag / 8))?.push(value);
  }
  const message: Decoded & Record<string, unknown> = { [EXACT]: [] };
  for (const [name, [number, type, repeated]] of Object.entries(schema)) {
    const all = found.get(number) ?? [];
    const given = repeated
      ? all.flatMap((one) =>
          isInteger(type) && typeof one !== "bigint" ? unpack(one, budget) : [one],
        )
      : all.slice(-1);
    const values = given.map((one) => exactOf(type, one, budget));
    message[name] = repeated ? values.map((one) => plainOf(type, one)) : plainOf(type, values[0]);
    for (const value of values) {
      const isEmpty = value === 0n || (value instanceof Uint8Array && value.length === 0);
      if (repeated || !isEmpty) message[EXACT].push([number, value]);
    }
  }
  return message as Message<S>;
}

/** Returns the encoding that hashes and signatures cover, less the fields with some numbers. */
export function canonical(message: Decoded, without: readonly number[] = []): Bytes {
  const pieces: Bytes[] = [];
  for (const [number, value] of message[EXACT]) {
    if (without.includes(number)) continue;
    pieces.push(littleEndian(number, 4));
    if (typeof value === "bigint") {
      pieces.push(littleEndian(value, 8));
    } else {
      const bytes = value instanceof Uint8Array ? value : canonical(value);
      pieces.push(littleEndian(bytes.length, 8), bytes);
    }
  }
  return concat(pieces);
}

function varint(value: number): Bytes {
  const bytes = [];
  let rest = value;
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes.push(0x80 + (rest % 0x80));
  return Uint8Array.of(...bytes, rest);
}

/** Takes fields by their numbers. A nested message is its bytes, and a zero is left out. */
export function encode(
  fields: Record<number, number | boolean | string | Bytes | undefined>,
): Bytes {
  const pieces: Bytes[] = [];
  for (const [number, value] of Object.entries(fields)) {
    const tag = Number(number) * 8;
    if (typeof value === "string" || typeof value === "object") {
      const bytes = typeof value === "string" ? utf8(value) : value;
      pieces.push(varint(tag + SIZED), varint(bytes.length), bytes);
    } else if (value) {
      pieces.push(varint(tag + VARINT), varint(Number(value)));
    }
  }
  return concat(pieces);
}
