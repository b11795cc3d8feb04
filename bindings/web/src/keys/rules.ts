// From what a user types to a key of one table: its parts, its country, and prefixes.

import { quote } from "../errors.js";
import type { TableLayout } from "../messages.js";
import { keyFormatNamed, type NormalKey, normalKey, unfit } from "./formats.js";
import { isAscii, lowerAscii, trimAscii } from "./text.js";

// Parts have tabs between them, or else commas, with quotes as in CSV.
function splitParts(text: string): string[] {
  if (text.includes("\t")) return text.split("\t");
  const parts = [];
  let part = "";
  let isBlank = true;
  let isQuoted = false;
  for (let i = 0; i < text.length; i++) {
    if (text[i] === "," && !isQuoted) {
      parts.push(part);
      part = "";
      isBlank = true;
    } else if (text[i] !== '"' || (!isQuoted && !isBlank) || (isQuoted && text[i + 1] === '"')) {
      if (text[i] === '"' && isQuoted) i++;
      part += text[i];
      isBlank &&= trimAscii(text[i]) === "";
    } else {
      isQuoted = !isQuoted;
    }
  }
  return [...parts, part];
}

export class KeyRules {
  private readonly hasCountry: boolean;

  /** Throws an InputError for a format that the module lacks. */
  constructor(
    private readonly format: string,
    private readonly table: TableLayout,
  ) {
    keyFormatNamed(format);
    this.hasCountry = format === "e164" && table.country !== "";
  }

  /** Returns the normal form of a key, or of the start of one. */
  normal(text: string, isPrefix = false): NormalKey {
    const names = this.table.keyParts;
    if (names.length < 2) {
      const whole = isPrefix ? this.ofStart(text) : this.ofPart(text);
      const isNational = this.format === "e164" && whole.key.startsWith("0");
      if (!isNational || this.table.hasNationalNumbers) return whole;
      return unfit(text, "is in national form; write it with + and its country's code");
    }
    const parts = splitParts(text);
    if (parts.length > names.length || (parts.length < names.length && !isPrefix)) {
      return unfit(
        text,
        `should be ${names.length} parts with commas between, as ${quote(names.join())}`,
      );
    }
    const normal = parts.map((part, i) =>
      isPrefix && i === parts.length - 1 ? this.ofStart(part) : this.ofPart(part),
    );
    return normal.find(({ fault }) => fault) ?? { key: normal.map(({ key }) => key).join("\t") };
  }

  /** Returns a text whose normal form is this one. */
  textOf(normal: string): string {
    if (this.table.keyParts.length < 2) return normal;
    const quoted = (part: string): string =>
      /[,"]/.test(part) ? `"${part.replaceAll('"', '""')}"` : part;
    return normal.split("\t").map(quoted).join();
  }

  // Reading a number as it is dialled in a country would take libphonenumber.
  private ofPart(part: string): NormalKey {
    const normal = normalKey(this.format, part);
    if (!this.hasCountry || normal.key === "" || part.includes("+")) return normal;
    return unfit(part, "has no plus sign; write it with + and its country's code");
  }

  // What ends a whole key is dropped, but in the start of one it may be meant.
  private ofStart(start: string): NormalKey {
    if (this.format === "domain") {
      const label = start.lastIndexOf(".") + 1;
      const rest = start.slice(label);
      if (!isAscii(rest)) {
        return unfit(start, "ends within a label that is not ASCII; give it whole, with its dot");
      }
      const labels = label === 0 ? { key: "" } : this.ofPart(start.slice(0, label));
      if (labels.fault) return labels;
      return { key: labels.key + (label === 0 ? "" : ".") + lowerAscii(trimAscii(rest)) };
    }
    if (this.hasCountry && start !== "" && !start.includes("+")) {
      return unfit(
        start,
        "is only the start of a number, so write it with + and its country's code",
      );
    }
    const normal = this.ofPart(start);
    const isTrimmed = this.format === "text" || this.format === "caseless";
    return isTrimmed && normal.key !== "" && start.endsWith(" ")
      ? { key: `${normal.key} ` }
      : normal;
  }
}
