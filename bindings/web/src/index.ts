// blindfetch for browsers and Node: reads a record from a server, which cannot learn which.

export { type CallOptions, Client, type Info, type Page } from "./client.js";
export type { Exchange } from "./connect.js";
export { BlindfetchError, InputError, UnavailableError, VerificationError } from "./errors.js";
export type { Row, Zstd } from "./layouts/layout.js";
export type { Options } from "./options.js";
export type { SerialStore } from "./serials.js";
