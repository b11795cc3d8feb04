// One database as a matrix under `lwe`, and the sizes of its messages.

import { type Bytes, MIB, sha256, utf8 } from "../bytes.js";
import { VerificationError } from "../errors.js";
import { FRAME_BYTES } from "../frames.js";
import { LWE_PARAMETERS, type Manifest } from "../messages.js";
import { canonical, decode, type Message } from "../protobuf.js";
import {
  BODY_BITS,
  KEY_BITS,
  LEVEL_BITS,
  MASK_BITS,
  polyBytes,
  RESIDUE_BITS,
} from "./constants.js";
import { decodes } from "./noise.js";
import { DEGREE, PRIMES } from "./ring.js";

const MOST_COLUMNS = 2 ** 24;
const MOST_ROWS = 2 ** 28;

/** Where one look-up lies. */
export interface Place {
  firstRow: number;
  /** The bit of each level. */
  path: number[];
  /** Where its reply starts among the bytes of all the slots. */
  start: number;
}

function refuse(fault: string): never {
  throw new VerificationError(`the server's parameters for lwe are refused: ${fault}`);
}

function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(Math.floor(value), most));
}

export class Shape {
  readonly columns: number;
  readonly queryBits: number;
  readonly levels: number;
  readonly rows: number;
  readonly groups: number;
  readonly runBytes: number;
  readonly rowsPerRun: number;
  readonly rowsPerLookup: number;
  /** The most groups that a look-up touches. */
  private readonly span: number;
  private readonly parameters: Message<typeof LWE_PARAMETERS>;

  /** Throws a VerificationError unless the parameters are secure, and decode correctly. */
  constructor(
    private readonly manifest: Manifest,
    parameters: Bytes,
  ) {
    this.parameters = decode(LWE_PARAMETERS, parameters);
    const { degree, primes, columns, overlap, queryBits, levels } = this.parameters;
    const { slotSize, slotCount, slotsPerLookup } = manifest;
    if (degree !== DEGREE || primes.join() !== PRIMES.join()) refuse("their ring is another");
    if (columns === 0 || columns % DEGREE !== 0 || columns + overlap > MOST_COLUMNS) {
      refuse(`${columns} columns is not a multiple of ${DEGREE} up to ${MOST_COLUMNS}`);
    }
    const slotsPerRun = Math.max(1, Math.floor(columns / slotSize));
    const reach = Math.min(slotsPerRun + slotsPerLookup - 1, slotCount) * slotSize;
    const fitting = slotSize > columns ? 0 : Math.ceil((reach - columns) / DEGREE) * DEGREE;
    if (overlap !== 0 && overlap !== fitting) refuse("their overlap does not fit the look-ups");

    const runs = Math.ceil(slotCount / slotsPerRun);
    const runsTouched = overlap > 0 ? 1 : 1 + Math.ceil((slotsPerLookup - 1) / slotsPerRun);
    const commonFactor = ((slotSize % DEGREE) | DEGREE) & -((slotSize % DEGREE) | DEGREE);
    this.columns = columns;
    this.queryBits = queryBits;
    this.levels = levels;
    this.groups = (columns + overlap) / DEGREE;
    this.runBytes = slotsPerRun * slotSize;
    this.rowsPerRun = Math.ceil(this.runBytes / columns);
    this.rows = runs * this.rowsPerRun;
    this.rowsPerLookup = Math.min(runs, runsTouched) * this.rowsPerRun;
    this.span = Math.min(
      this.groups,
      Math.ceil((DEGREE - commonFactor + slotsPerLookup * slotSize) / DEGREE),
    );
    if (levels > (this.rowsPerLookup === 1 ? 32 - Math.clz32(this.groups - this.span) : 0)) {
      refuse(`${levels} levels would not leave a whole look-up`);
    }
    if (queryBits > 32 || this.rows > MOST_ROWS || !decodes(this.rows, queryBits, levels)) {
      refuse(`${queryBits} bits for each of ${this.rows} rows may not decode`);
    }
  }

  seed(): Promise<Bytes> {
    const plain = canonical(this.parameters, [LWE_PARAMETERS.levels[0], LWE_PARAMETERS.overlap[0]]);
    return sha256(utf8("blindfetch lwe 1"), this.manifest.version, plain);
  }

  get queryBytes(): number {
    const keyBits = this.levels > 0 ? KEY_BITS[0] + KEY_BITS[1] : 2 * PRIMES.length * RESIDUE_BITS;
    const levelBits = this.levels * (LEVEL_BITS[0] + LEVEL_BITS[1]);
    return polyBytes(keyBits + levelBits) + Math.ceil((this.rows * this.queryBits) / 8);
  }

  get replyGroups(): number {
    return this.placesAfter(this.levels) + this.span - 1;
  }

  get replyBytes(): number {
    return this.replyGroups * polyBytes(this.levels > 0 ? MASK_BITS + BODY_BITS : BODY_BITS);
  }

  get preambleBytes(): number {
    return this.levels > 0 ? 0 : this.groups * polyBytes(MASK_BITS);
  }

  get queriesPerMessage(): number {
    if (this.levels > 0) return Math.max(1, Math.floor(FRAME_BYTES / this.queryBytes));
    return Math.min(this.rowsPerLookup, clamp((4 * MIB) / this.queryBytes, 1, 32));
  }

  /** How many messages may be unanswered, and so may share a POST. */
  get window(): number {
    return Math.floor(clamp((32 * MIB) / this.queryBytes, 2, 64) / this.queriesPerMessage);
  }

  placeOf(firstSlot: number): Place {
    const offset = firstSlot * this.manifest.slotSize;
    const lastRun = (this.rows - this.rowsPerLookup) / this.rowsPerRun;
    const run = Math.min(Math.floor(offset / this.runBytes), lastRun);
    const group = Math.floor((offset - run * this.runBytes) / DEGREE);
    const path = [];
    let firstGroup = 0;
    for (let level = 0; level < this.levels; level++) {
      const bit = Number(group - firstGroup >= this.placesAfter(level + 1));
      path.push(bit);
      firstGroup += bit * Math.floor(this.placesAfter(level) / 2);
    }
    return {
      firstRow: run * this.rowsPerRun,
      path,
      start: run * this.runBytes + firstGroup * DEGREE,
    };
  }

  // Returns the groups at which a look-up can start, of those that some levels leave.
  private placesAfter(levels: number): number {
    return Math.ceil((this.groups - this.span + 1) / 2 ** levels);
  }
}
