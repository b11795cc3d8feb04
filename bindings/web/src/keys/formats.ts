// The key formats that the module knows, by the names that manifests give them.

import { isWellFormed } from "../bytes.js";
import { quote, refuseUnsupported } from "../errors.js";
import { doubtE164, doubtHex, doubtPhone, normalE164, normalHex, normalPhone } from "./digits.js";
import { normalDomain } from "./domain.js";
import { normalCaseless, normalText } from "./text.js";

/** A key's normal form; or if it is unfit, an empty one and the reason. */
export interface NormalKey {
  key: string;
  fault?: string;
}

export interface KeyFormat {
  expects: string;
  /** Returns the normal form, or `undefined` if there is none. */
  normalize(key: string): string | undefined;
  /** Returns why a key that has a normal form was probably not meant so. */
  doubt?(key: string): string | undefined;
}

const TEXT = "text, with at most 30 accents on a letter";
const PHONE = "digits, with any of + - . / ( ) and spaces";

const FORMATS = new Map<string, KeyFormat>([
  ["text", { expects: TEXT, normalize: normalText }],
  ["exact", { expects: "text", normalize: (key) => key }],
  ["caseless", { expects: TEXT, normalize: normalCaseless }],
  ["e164", { expects: PHONE, normalize: normalE164, doubt: doubtE164 }],
  ["phone", { expects: PHONE, normalize: normalPhone, doubt: doubtPhone }],
  [
    "hex",
    { expects: "hex digits, with any of - . : and spaces", normalize: normalHex, doubt: doubtHex },
  ],
  ["domain", { expects: "a domain name alone, such as ads.example.com", normalize: normalDomain }],
]);

/** Throws an InputError for a format that the module lacks. */
export function keyFormatNamed(name: string): KeyFormat {
  return FORMATS.get(name) ?? refuseUnsupported("key format", name);
}

export function unfit(key: string, reason: string): NormalKey {
  return { key: "", fault: `${quote(key)} ${reason}` };
}

export function normalKey(formatName: string, key: string): NormalKey {
  const format = keyFormatNamed(formatName);
  const normal = isWellFormed(key) ? format.normalize(key) : undefined;
  const reason = normal === undefined ? `it should be ${format.expects}` : format.doubt?.(key);
  if (normal !== undefined && reason === undefined) return { key: normal };
  return unfit(key, `does not fit the key format ${formatName}; ${reason}`);
}
