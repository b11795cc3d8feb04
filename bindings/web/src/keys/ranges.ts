// The key format `range`: integers, addresses and dates, as points whose bytes are in their order.

import { type ByteString, fromByteString, fromHex, toByteString, toHex } from "../bytes.js";
import { normalText } from "./text.js";

export interface Point {
  bytes: ByteString;
  /** As the manifest's `range_kinds` names it. */
  kind: string;
}

export interface Range {
  start: ByteString;
  end: ByteString;
  width: bigint;
}

const NEGATIVE = 0x08;
const NATURAL = 0x10; // plus the number of bytes
const IPV6 = 0x20;
const DATE = 0x30;

function bytesAfter(tag: number): number | undefined {
  if (tag >= NATURAL && tag <= NATURAL + 8) return tag - NATURAL;
  return { [NEGATIVE]: 8, [IPV6]: 16, [DATE]: 3 }[tag];
}

function point(tag: number, value: bigint, kind: string): Point {
  const size = bytesAfter(tag) ?? 0;
  const digits = size === 0 ? "" : value.toString(16).padStart(2 * size, "0");
  return { bytes: String.fromCharCode(tag) + toByteString(fromHex(digits)), kind };
}

function natural(value: bigint, kind: string): Point {
  return point(
    NATURAL + (value === 0n ? 0 : Math.ceil(value.toString(16).length / 2)),
    value,
    kind,
  );
}

function readIpv4(text: string): Point | undefined {
  const parts = text.split(".");
  const isByte = (part: string): boolean => /^(?:0|[1-9][0-9]{0,2})$/.test(part) && +part < 256;
  if (parts.length !== 4 || !parts.every(isByte)) return undefined;
  return natural(BigInt(parts.reduce((sum, part) => 256 * sum + Number(part), 0)), "address");
}

// The URL parser checks it, and leaves only groups of hex digits and at most one gap.
function readIpv6(text: string): Point | undefined {
  if (!/^[0-9a-f.]*:[0-9a-f.:]+$/i.test(text)) return undefined;
  try {
    const [before, after = ""] = new URL(`http://[${text}]`).hostname
      .slice(1, -1)
      .split("::")
      .map((side) =>
        side
          .split(":")
          .map((group) => group.padStart(4, "0"))
          .join(""),
      );
    const value = BigInt(`0x${before}${after.padStart(32 - before.length, "0")}`);
    const isMappedIpv4 = value >> 32n === 0xffffn;
    return isMappedIpv4
      ? natural(BigInt.asUintN(32, value), "address")
      : point(IPV6, value, "address");
  } catch {
    return undefined;
  }
}

function readDate(text: string): Point | undefined {
  if (!/^(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}$/.test(text)) return undefined;
  const time = Date.parse(text);
  if (Number.isNaN(time) || !new Date(time).toISOString().startsWith(text)) return undefined;
  return point(DATE, BigInt((time - Date.parse("0000-01-01")) / 86_400_000), "date");
}

function readInteger(text: string): Point | undefined {
  if (!/^-?[0-9]+$/.test(text)) return undefined;
  const value = BigInt(text);
  if (value < -(2n ** 63n) || value >= 2n ** 64n) return undefined;
  if (value < 0n) return point(NEGATIVE, BigInt.asUintN(64, value), "large integer");
  return natural(value, value < 2n ** 32n ? "integer" : "large integer");
}

export function readPoint(given: string): Point | undefined {
  const text = normalText(given) ?? "";
  return readIpv4(text) ?? readIpv6(text) ?? readDate(text) ?? readInteger(text);
}

/** Returns whether values of two kinds can lie in one range. An integer may be an IPv4 address. */
export function kindsCompare(first: string, second: string): boolean {
  const kinds = [first, second];
  return first === second || (kinds.includes("integer") && !kinds.includes("date"));
}

function numberOf(bytes: ByteString): bigint {
  const value = BigInt(`0x0${toHex(fromByteString(bytes.slice(1)))}`);
  return bytes.charCodeAt(0) === NEGATIVE ? value - 2n ** 64n : value;
}

/** Returns the range that a stored key stands for, or `undefined` if it is malformed. */
export function rangeOf(key: ByteString): Range | undefined {
  const size = bytesAfter(key.charCodeAt(0));
  if (size === undefined) return undefined;
  const start = key.slice(0, 1 + size);
  const end = key.slice(1 + size);
  if (bytesAfter(end.charCodeAt(0)) !== end.length - 1) return undefined;
  return { start, end, width: numberOf(end) - numberOf(start) };
}
