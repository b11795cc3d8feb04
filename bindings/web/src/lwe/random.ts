// The randomness of `lwe`: the client's secrets, and the polynomials that both sides derive.

import { type Bytes, sha256, utf8, viewOf } from "../bytes.js";
import { DEGREE, type Poly, PRIMES } from "./ring.js";

export const ERROR_DEVIATION = 3.2;

const WORD = 2 ** 32;

// Entry k is 2^63 times the chance that an error's magnitude exceeds k. Later ones round to zero.
function tailTable(): number[] {
  const weights = Array.from({ length: 60 }, (_, k) =>
    Math.exp(-(((k + 1) / ERROR_DEVIATION) ** 2) / 2),
  );
  const beyond = (k: number): number => 2 * weights.slice(k).reduceRight((a, b) => a + b);
  return Array.from({ length: 30 }, (_, k) => Math.round((2 ** 63 * beyond(k)) / (1 + beyond(0))));
}

const TAILS = tailTable();
const TAILS_HIGH = Float64Array.from(TAILS, (tail) => Math.floor(tail / WORD));
const TAILS_LOW = Float64Array.from(TAILS, (tail) => tail % WORD);

// Makes each coefficient from 64 fresh bits.
function sample(from: (high: number, low: number) => number): Int8Array {
  const words = crypto.getRandomValues(new Uint32Array(2 * DEGREE));
  const values = new Int8Array(DEGREE);
  for (let i = 0; i < DEGREE; i++) values[i] = from(words[2 * i], words[2 * i + 1]);
  words.fill(0);
  return values;
}

/** Returns a polynomial's worth of values that are uniform in {-1, 0, 1}. */
export function sampleTernary(): Int8Array {
  return sample((high, low) => Math.floor((3 * high + Math.floor((3 * low) / WORD)) / WORD) - 1);
}

/** Returns the same of the discrete Gaussian. Every entry of its table is compared. */
export function sampleErrors(): Int8Array {
  return sample((high, low) => {
    let magnitude = 0;
    for (let k = 0; k < TAILS_HIGH.length; k++) {
      // The sum may be rounded, but keeps its sign.
      magnitude += Number(((high >>> 1) - TAILS_HIGH[k]) * WORD + (low - TAILS_LOW[k]) < 0);
    }
    return magnitude * (1 - 2 * (high & 1));
  });
}

/** Returns the first `count` uniform polynomials of a seed and a label, in NTT form. */
export async function publicPolynomials(
  seed: Bytes,
  label: string,
  count: number,
): Promise<Poly[]> {
  const secret = await sha256(seed, utf8(label));
  const key = await crypto.subtle.importKey("raw", secret, "AES-CTR", false, ["encrypt"]);
  const size = PRIMES.length * DEGREE;
  const values = new Float64Array(count * size);
  for (let filled = 0, blocks = 0; filled < values.length; ) {
    const counter = new Uint8Array(16);
    viewOf(counter).setUint32(12, blocks);
    // About one word in 3,000 is skipped.
    const more = Math.ceil((values.length - filled) * 0.251) + 8;
    const parameters = { name: "AES-CTR", counter, length: 64 };
    const stream = new DataView(
      await crypto.subtle.encrypt(parameters, key, new Uint8Array(16 * more)),
    );
    for (let offset = 0; offset < stream.byteLength && filled < values.length; offset += 4) {
      const word = stream.getUint32(offset, true) & (2 ** 25 - 1);
      if (word < PRIMES[Math.floor(filled / DEGREE) % PRIMES.length]) values[filled++] = word;
    }
    blocks += more;
  }
  return Array.from({ length: count }, (_, i) => values.subarray(i * size, (i + 1) * size));
}
