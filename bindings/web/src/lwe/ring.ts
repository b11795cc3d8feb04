// The ring of `lwe`, in doubles. Its primes have 25 bits, so the product of two residues is exact.
//
// A polynomial is its residues, prime by prime. They may be negative, and are reduced only as far as
// keeps products under 2^53. No branch or index depends on one.

export const DEGREE = 2048;
export const PRIMES = [33550337, 33538049] as const;
export const MODULUS = PRIMES[0] * PRIMES[1];

export type Poly = Float64Array;

// Adding this and taking it away rounds a double to an integer.
const ROUNDER = 2 ** 52 + 2 ** 51;

/** Returns the residue that is nearest to zero, or at a near tie perhaps the other. */
function reduce(value: number, prime: number, reciprocal: number): number {
  return value - (value * reciprocal + ROUNDER - ROUNDER) * prime;
}

function power(base: number, exponent: number, prime: number): number {
  let result = 1;
  for (const bit of exponent.toString(2)) {
    result = (result * result) % prime;
    if (bit === "1") result = (result * base) % prime;
  }
  return result;
}

function leastRoot(prime: number): number {
  let generator = 2;
  while (power(generator, (prime - 1) / 2, prime) === 1) generator++;
  const root = power(generator, (prime - 1) / (2 * DEGREE), prime);
  const square = (root * root) % prime;
  let least = root;
  for (let i = 0, odd = root; i < DEGREE; i++, odd = (odd * square) % prime) {
    least = Math.min(least, odd);
  }
  return least;
}

function powersInReversedOrder(root: number, prime: number): Float64Array {
  const powers = new Float64Array(DEGREE);
  for (let i = 0, value = 1; i < DEGREE; i++, value = (value * root) % prime) {
    let reversed = 0;
    for (let bit = 1; bit < DEGREE; bit *= 2) reversed = 2 * reversed + (i & bit ? 1 : 0);
    powers[reversed] = reduce(value, prime, 1 / prime);
  }
  return powers;
}

class Transform {
  private readonly roots: Float64Array;
  private readonly inverseRoots: Float64Array;
  private readonly inverseDegree: number;

  constructor(private readonly prime: number) {
    const root = leastRoot(prime);
    this.roots = powersInReversedOrder(root, prime);
    this.inverseRoots = powersInReversedOrder(power(root, prime - 2, prime), prime);
    this.inverseDegree = power(DEGREE, prime - 2, prime);
  }

  // A value grows by half a prime in each of the 11 layers, and so stays under 2^28.
  forward(values: Float64Array): void {
    const { prime, roots } = this;
    const reciprocal = 1 / prime;
    for (let half = DEGREE / 2, root = 1; half >= 1; half >>= 1) {
      for (let start = 0; start < DEGREE; start += 2 * half) {
        const factor = roots[root++];
        for (let i = start; i < start + half; i++) {
          const product = reduce(values[i + half] * factor, prime, reciprocal);
          values[i + half] = values[i] - product;
          values[i] += product;
        }
      }
    }
    for (let i = 0; i < DEGREE; i++) values[i] = reduce(values[i], prime, reciprocal);
  }

  // Sets `to` to the coefficients of the product of two residues in NTT form.
  multiply(to: Float64Array, first: Float64Array, second: Float64Array): void {
    const { prime, inverseRoots, inverseDegree } = this;
    const reciprocal = 1 / prime;
    for (let i = 0; i < DEGREE; i++) {
      const product = reduce(first[i] * second[i], prime, reciprocal);
      to[i] = reduce(product * inverseDegree, prime, reciprocal);
    }
    for (let half = 1; half < DEGREE; half *= 2) {
      for (let start = 0, root = (DEGREE >> 1) / half; start < DEGREE; start += 2 * half) {
        const factor = inverseRoots[root++];
        for (let i = start; i < start + half; i++) {
          const difference = to[i] - to[i + half];
          to[i] = reduce(to[i] + to[i + half], prime, reciprocal);
          to[i + half] = reduce(difference * factor, prime, reciprocal);
        }
      }
    }
  }
}

const TRANSFORMS = PRIMES.map((prime) => new Transform(prime));
const FIRST_PRIME_INVERSE = power(PRIMES[0] % PRIMES[1], PRIMES[1] - 2, PRIMES[1]);

export function residueOf(poly: Poly, index: number): Float64Array {
  return poly.subarray(index * DEGREE, (index + 1) * DEGREE);
}

/** Returns the NTT form of a polynomial whose coefficients are below the primes in size. */
export function transform(coefficients: ArrayLike<number>): Poly {
  const poly = new Float64Array(PRIMES.length * DEGREE);
  TRANSFORMS.forEach((each, index) => {
    poly.set(coefficients, index * DEGREE);
    each.forward(residueOf(poly, index));
  });
  return poly;
}

/** Returns the product of two polynomials in NTT form, as coefficients from 0 to the modulus. */
export function multiply(first: Poly, second: Poly): Float64Array {
  const product = new Float64Array(PRIMES.length * DEGREE);
  TRANSFORMS.forEach((each, index) => {
    each.multiply(residueOf(product, index), residueOf(first, index), residueOf(second, index));
  });
  const reciprocal = 1 / PRIMES[1];
  for (let i = 0; i < DEGREE; i++) {
    const difference = product[DEGREE + i] - product[i];
    const high = reduce(difference * FIRST_PRIME_INVERSE, PRIMES[1], reciprocal);
    product[i] = positive(product[i] + PRIMES[0] * high);
  }
  return product.fill(0, DEGREE).subarray(0, DEGREE);
}

/** Returns an integer under 2^52 in size as a number from 0 to the modulus. */
export function positive(value: number): number {
  const nearest = reduce(value, MODULUS, 1 / MODULUS);
  return nearest + MODULUS * Number(nearest < 0);
}
