// Records that are JSON objects. JSON.parse alone would change the digits of a long number.

import { refuseMalformed } from "../errors.js";
import type { Row } from "./layout.js";

// A string, a bracket or a colon, or else a number or a word.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}:]|[^\s"[\]{}:,]+/g;

function isUnsafeInteger(token: string): boolean {
  return /^-?[1-9][0-9]*$/.test(token) && !Number.isSafeInteger(Number(token));
}

/** Returns the object. An integer that a double cannot hold becomes the string of its digits. */
export function parseObject(json: string): Row {
  try {
    let value = JSON.parse(json);
    if (/[0-9]{16}/.test(json)) {
      value = JSON.parse(
        json.replace(TOKEN, (token) => (isUnsafeInteger(token) ? `"${token}"` : token)),
      );
    }
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch {
    // It is refused below.
  }
  return refuseMalformed("record");
}

/** Returns a top-level member's string, or its number as it is written. */
export function memberText(json: string, name: string): string | undefined {
  const value = parseObject(json)[name];
  if (typeof value === "string") return value;
  if (typeof value !== "number") return undefined;
  const tokens = json.match(TOKEN) ?? [];
  let depth = 0;
  for (const [i, token] of tokens.entries()) {
    depth += Number("[{".includes(token)) - Number("]}".includes(token));
    if (depth !== 1 || token !== ":" || JSON.parse(tokens[i - 1]) !== name) continue;
    return tokens[i + 1] === "-0" ? "0" : tokens[i + 1];
  }
  return undefined;
}
