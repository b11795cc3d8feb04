// The ways in which a look-up fails. A key that is absent is not a failure.

/** Any failure. Its `exitCode` is the one that the `blindfetch` program would give. */
export abstract class BlindfetchError extends Error {
  abstract readonly exitCode: 2 | 3 | 4;
}

/** A key or an option is wrong, or the database needs something that this module lacks. */
export class InputError extends BlindfetchError {
  override readonly name = "InputError";
  readonly exitCode = 2;
  /** Where some keys were unfit: an item for each key, which is `undefined` for those. */
  results?: unknown[];
}

/** The server or the network failed. It is safe to try again. */
export class UnavailableError extends BlindfetchError {
  override readonly name = "UnavailableError";
  readonly exitCode = 3;
}

/** The data is damaged or forged. Do not try again: that could show the server the key. */
export class VerificationError extends BlindfetchError {
  override readonly name = "VerificationError";
  readonly exitCode = 4;
}

/** Returns the start of a text, with escapes for whatever could steer a terminal or a log. */
export function printable(text: string, most = 300): string {
  const start = text.length > most ? `${text.slice(0, most)}...` : text;
  return start.replace(
    /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function quote(text: string): string {
  return `"${printable(text, 80)}"`;
}

export function refuseUnsupported(what: string, name: string, advice = ""): never {
  throw new InputError(
    `the database has the ${what} ${quote(name)}, which this module does not read${advice}`,
  );
}

export function refuseManifest(fault: string): never {
  throw new VerificationError(`the database's manifest is invalid: ${fault}`);
}

export function refuseMalformed(what: string): never {
  throw new VerificationError(`the server sent a malformed ${what}; do not trust this server`);
}
