// Byte strings, and their conversions.

/** A Uint8Array over an ordinary buffer, however this version of TypeScript spells that. */
export type Bytes = ReturnType<typeof Uint8Array.of>;

/** A string with one character for each byte, so that `<` and `startsWith` work on the bytes. */
export type ByteString = string;

export const KIB = 2 ** 10;
export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function utf8(text: string): Bytes {
  return encoder.encode(text);
}

/** Returns the text of some UTF-8, or `undefined` if it is not that. */
export function textOf(bytes: Bytes): string | undefined {
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

/** Returns whether a string has no lone surrogate, which UTF-8 cannot hold. */
export function isWellFormed(text: string): boolean {
  return !/\p{Cs}/u.test(text);
}

export function toByteString(bytes: Bytes): ByteString {
  const pieces = [];
  for (let i = 0; i < bytes.length; i += 4 * KIB)
    pieces.push(String.fromCharCode(...bytes.subarray(i, i + 4 * KIB)));
  return pieces.join("");
}

export function fromByteString(text: ByteString): Bytes {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

export function toHex(bytes: Bytes): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function fromHex(digits: string): Bytes {
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
}

export function concat(pieces: readonly Bytes[]): Bytes {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}

export function equal(first: Bytes, second: Bytes): boolean {
  return first.length === second.length && first.every((byte, i) => byte === second[i]);
}

export function viewOf(bytes: Bytes): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Returns the low `size` bytes of a number, of at most 8, least significant first. */
export function littleEndian(value: number | bigint, size: number): Bytes {
  const bytes = new Uint8Array(8);
  viewOf(bytes).setBigUint64(0, BigInt(value), true);
  return bytes.subarray(0, size);
}

export async function sha256(...pieces: Bytes[]): Promise<Bytes> {
  const whole = pieces.length === 1 ? pieces[0] : concat(pieces);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", whole));
}
