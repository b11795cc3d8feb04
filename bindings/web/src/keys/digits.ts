// The key formats `phone`, `e164` and `hex`, and the keys that they find too doubtful to ask for.

import { toByteString, utf8 } from "../bytes.js";
import { lowerAscii, SPACES, trim, trimAscii } from "./text.js";

const PHONE_SEPARATORS = new RegExp(`[-+./()\\u2010-\\u2015${SPACES}]`, "g");
const HEX_SEPARATORS = new RegExp(`[-.:\\u2010-\\u2015${SPACES}]`, "g");
const INVISIBLE_MARKS = /\xad|\u061c|[\u200b-\u200f]|[\u202a-\u202e]|[\u2060-\u2069]/g;

// Zones 1 and 7 have codes of one digit, those in the middle have two, and the rest three.
const CALLING_CODE = /^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|.{1,3})/;
// Under these codes a number may itself start with a zero. Elsewhere that is the trunk prefix.
const KEEPS_ZERO = /^(?:39|47|22[5679]|24[127]|250|37[89]|687|80[08]|88[18]|992)$/;

const FRACTION = "it ends in a decimal fraction, as a spreadsheet writes numbers";

export function normalPhone(key: string): string | undefined {
  const digits = key.replace(PHONE_SEPARATORS, "");
  return /^[0-9]+$/.test(digits) || trim(key) === "" ? digits : undefined;
}

export function normalHex(key: string): string | undefined {
  const text = lowerAscii(trim(key));
  const digits = text.replace(/^0x/, "").replace(HEX_SEPARATORS, "");
  return /^[0-9a-f]+$/.test(digits) || text === "" ? digits : undefined;
}

export function normalE164(key: string): string | undefined {
  const digits = normalPhone(key.replace(INVISIBLE_MARKS, ""))?.replace(/^00(?=[1-9])/, "");
  if (!digits || digits.startsWith("0")) return digits;
  const code = CALLING_CODE.exec(digits)?.[0] ?? "";
  const rest = digits.slice(code.length);
  const hasTrunkPrefix = digits.length >= 9 && /^0[1-9]/.test(rest) && !KEEPS_ZERO.test(code);
  return `+${code}${hasTrunkPrefix ? rest.slice(1) : rest}`;
}

function countDigits(text: string): number {
  return text.replace(/[^0-9]/g, "").length;
}

// As 911.0 and 15555550100.5 are, and as 555.0100 and +1.5555550100 are not.
function isDecimal(key: string): boolean {
  const dot = key.lastIndexOf(".");
  const whole = key.slice(0, dot);
  const fraction = key.slice(dot + 1);
  if (dot < 0 || !/^[0-9]+$/.test(fraction)) return false;
  if (fraction === "0") return true;
  if (whole.includes(".")) return false;
  return countDigits(whole) >= 7 ? /^\p{ASCII}[0-9]+$/u.test(whole) : fraction === "00";
}

// Whether something parts it into two whole numbers that are written alike.
function hasLikeHalves(key: string): boolean {
  const shape = toByteString(utf8(key.replace(/[0-9]/g, "0")));
  const first = trimAscii(shape.slice(0, Math.floor((shape.length - 1) / 2)));
  const digits = countDigits(first);
  return digits >= 7 && shape.endsWith(first) && countDigits(shape) === 2 * digits;
}

export function doubtPhone(given: string): string | undefined {
  const key = trimAscii(given);
  if (/^\+?[0-9]*$/.test(key)) return undefined;
  if (isDecimal(key)) return FRACTION;
  const digitsBefore = (mark: string): number =>
    countDigits(key.slice(0, key.lastIndexOf(mark) + 1));
  // A slash may follow an area code, as in 030/1234567 and +49 (0)6221/123456.
  const longestCode = /^(?:\+|00)/.test(key) ? 9 : 6;
  const isSeveral =
    digitsBefore("+") > 0 ||
    digitsBefore("/") > longestCode ||
    countDigits(key) > 18 ||
    hasLikeHalves(key);
  return isSeveral ? "it looks like several numbers; give each as a key of its own" : undefined;
}

export function doubtE164(key: string): string | undefined {
  return doubtPhone(key.replace(INVISIBLE_MARKS, ""));
}

export function doubtHex(given: string): string | undefined {
  const key = toByteString(utf8(trimAscii(given)));
  if (/^[0-9]+\.0$/.test(key)) return FRACTION;
  // Some systems print 00:1a:0b as 0:1a:b. But a prefix of 28 or 36 bits ends in half a byte.
  const lacksZeros = /(?:^|:)[^:]:/.test(key) || (/:[^:]$/.test(key) && key.length > 15);
  return lacksZeros ? "it lacks leading zeros; write two digits a byte" : undefined;
}
