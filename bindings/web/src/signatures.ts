// A publisher's keys, and what they vouch for. docs/how-it-works/signing.md has the rules.

import { type Bytes, concat, equal, fromByteString, sha256, utf8 } from "./bytes.js";
import { InputError, quote, VerificationError } from "./errors.js";
import type { Database, Head, Manifest } from "./messages.js";
import { canonical } from "./protobuf.js";

export type Verify = (signature: Bytes, message: Bytes) => Promise<boolean>;

// The first 16 characters of base64 say that the other 32 bytes are an Ed25519 key.
const PUBLIC_KEY = /-----BEGIN PUBLIC KEY-----\s*MCowBQYDK2VwAyEA([A-Za-z0-9+/]{43}=)\s*-----END/g;

/** Returns the keys in a PEM text, or throws an InputError if it has anything else or none. */
export function readPublicKeys(pem: unknown): Bytes[] {
  const text = typeof pem === "string" ? pem : "";
  const keys = Array.from(text.matchAll(PUBLIC_KEY), (match) => fromByteString(atob(match[1])));
  if (keys.length > 0 && keys.length === text.split("-----BEGIN").length - 1) return keys;
  throw new InputError(
    text.includes("PRIVATE KEY")
      ? "publisherKey is a private key, which must never reach a client; give the public one"
      : "publisherKey is not the text of an Ed25519 public key in PEM",
  );
}

export async function verifierOf(publicKey: Bytes): Promise<Verify> {
  try {
    const key = await crypto.subtle.importKey("raw", publicKey, "Ed25519", false, ["verify"]);
    return (signature, message) => crypto.subtle.verify("Ed25519", key, signature, message);
  } catch (cause) {
    if (Object(cause).name !== "NotSupportedError") return async () => false;
    throw new InputError("the database is signed, and this browser's WebCrypto lacks Ed25519");
  }
}

export function refuseUnsigned(cause: string): never {
  throw new VerificationError(`the database is refused under publisherKey: ${cause}`);
}

export function hasExpired(head: Head): boolean {
  return Date.now() / 1000 >= head.expires;
}

/** A head whose signature is right, and the key that made it. */
export interface TrustedHead {
  head: Head;
  publicKey: Bytes;
}

/** Returns a database's head, if one of the keys has signed it for these manifests. */
export async function requireSigned(database: Database, keys: Bytes[]): Promise<TrustedHead> {
  if (!database.head?.head) refuseUnsigned("it is not signed");
  const { head, publicKey, signature } = database.head;
  if (!keys.some((key) => equal(key, publicKey))) refuseUnsigned("it is signed with another key");
  const verify = await verifierOf(publicKey);
  if (!(await verify(signature, concat([utf8("blindfetch head 1"), canonical(head)])))) {
    refuseUnsigned("its head does not match its signature");
  }
  if (head.name !== database.name) {
    refuseUnsigned(`it was signed as ${quote(head.name)}, and not as ${quote(database.name)}`);
  }
  if (hasExpired(head)) {
    refuseUnsigned(`its signature expired at ${new Date(1000 * head.expires).toISOString()}`);
  }
  if (database.base && head.deltaHash.length === 0) refuseUnsigned("its delta was not signed");
  if (!database.base && head.deltaHash.length > 0)
    refuseUnsigned("the server leaves out its delta");

  const requireManifest = async (manifest: Manifest | undefined, hash: Bytes): Promise<void> => {
    const isSigned = manifest?.signing && equal(manifest.signing.publicKey, publicKey);
    if (isSigned && equal(await sha256(canonical(manifest)), hash)) return;
    refuseUnsigned("it is not the version that was signed, or needs a later release to read");
  };
  await requireManifest((database.base ?? database).manifest, head.baseHash);
  if (database.base) await requireManifest(database.manifest, head.deltaHash);
  return { head, publicKey };
}
