// The key format `domain`.

import { utf8 } from "../bytes.js";
import { isAscii, trim } from "./text.js";

const MOST_BYTES = 253;

// The URL parser applies UTS #46. A further label keeps it from reading digits as an address.
function asciiLabel(label: string): string {
  if (isAscii(label)) return label.toLowerCase();
  try {
    // Unicode's tables mapped the capital sharp s to "ss" until 15.1.
    return new URL(`http://${label.replaceAll("\u1e9e", "\xdf")}.a`).hostname.slice(0, -2);
  } catch {
    return "";
  }
}

export function normalDomain(key: string): string | undefined {
  const name = trim(key);
  if (utf8(name).length > 8 * MOST_BYTES || /[^\w.\-\P{ASCII}]/u.test(name)) return undefined;
  const given = name.split(/[.\u3002\uff0e\uff61]/);
  if (given.length > 1 && given.at(-1) === "") given.pop();
  const labels = given.map(asciiLabel);
  const domain = labels.join(".");
  const isSound = labels.every((label) => /^[a-z0-9_-]{1,63}$/.test(label));
  return isSound && domain.length <= MOST_BYTES ? domain : undefined;
}
