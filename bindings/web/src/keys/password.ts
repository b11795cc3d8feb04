// The hashes under which lists of breached passwords keep them.

import { type Bytes, littleEndian, toHex, utf8, viewOf } from "../bytes.js";

// RFC 1320, which WebCrypto lacks. NTLM is MD4 of UTF-16.
const ROUNDS = [
  { constant: 0, shifts: [3, 7, 11, 19], order: "0123456789abcdef" },
  { constant: 0x5a827999, shifts: [3, 5, 9, 13], order: "048c159d26ae37bf" },
  { constant: 0x6ed9eba1, shifts: [3, 9, 11, 15], order: "084c2a6e195d3b7f" },
];

function ntlm(password: string): Bytes {
  const size = 2 * password.length;
  const padded = new Uint8Array(64 * Math.ceil((size + 9) / 64));
  const words = viewOf(padded);
  for (let i = 0; i < password.length; i++) words.setUint16(2 * i, password.charCodeAt(i), true);
  padded[size] = 0x80;
  padded.set(littleEndian(8 * size, 8), padded.length - 8);
  let state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];
  for (let block = 0; block < padded.length; block += 64) {
    let [a, b, c, d] = state;
    ROUNDS.forEach(({ constant, shifts, order }, round) => {
      for (let step = 0; step < 16; step++) {
        const mixed = [(b & c) | (~b & d), (b & c) | (b & d) | (c & d), b ^ c ^ d][round];
        const word = words.getUint32(block + 4 * Number.parseInt(order[step], 16), true);
        const sum = a + mixed + word + constant;
        const shift = shifts[step % 4];
        [a, b, c, d] = [d, (sum << shift) | (sum >>> (32 - shift)), b, c];
      }
    });
    state = [a, b, c, d].map((value, i) => (value + state[i]) >>> 0);
  }
  padded.fill(0);
  return Uint8Array.from(state.flatMap((value) => [...littleEndian(value, 4)]));
}

/** Returns a password's hash in hex. `algorithm` is "sha1" or "ntlm". */
export async function hashPassword(password: string, algorithm: string): Promise<string> {
  if (algorithm === "ntlm") return toHex(ntlm(password));
  const bytes = utf8(password);
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-1", bytes));
  bytes.fill(0);
  return toHex(hash);
}
