// The key formats `text` and `caseless`.

/** Unicode's white space and the byte-order mark, for a regular expression's class. */
export const SPACES =
  "\\t-\\r \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff";

const SPACE = new RegExp(`[${SPACES}]`);
const ASCII_SPACE = /[\t-\r ]/;
const TOO_MANY_MARKS = /[\p{Mn}\p{Mc}]{31}/u;

function trimmed(text: string, space: RegExp): string {
  let start = 0;
  let end = text.length;
  while (start < end && space.test(text[start])) start++;
  while (end > start && space.test(text[end - 1])) end--;
  return text.slice(start, end);
}

export function trim(text: string): string {
  return trimmed(text, SPACE);
}

export function trimAscii(text: string): string {
  return trimmed(text, ASCII_SPACE);
}

export function isAscii(text: string): boolean {
  return /^\p{ASCII}*$/u.test(text);
}

export function lowerAscii(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function normalText(key: string): string | undefined {
  return TOO_MANY_MARKS.test(key) ? undefined : trim(key).normalize("NFC");
}

// JavaScript has no case folding, but it is what the case mappings give, with two exceptions.
function fold(character: string): string {
  if (character === "\u0131") return character;
  const upper = character.toLowerCase().toUpperCase();
  return /\p{Script=Cherokee}/u.test(upper) ? upper : upper.toLowerCase();
}

export function normalCaseless(key: string): string | undefined {
  if (isAscii(key)) return trimAscii(key).toLowerCase();
  if (TOO_MANY_MARKS.test(key)) return undefined;
  // Marks are put in order first, since folding can turn one into a letter.
  const ordered = trim(key).normalize("NFD");
  return TOO_MANY_MARKS.test(ordered)
    ? undefined
    : Array.from(ordered, fold).join("").normalize("NFC");
}
