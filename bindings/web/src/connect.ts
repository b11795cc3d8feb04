// Calls of the service by the Connect protocol, through fetch(). Nothing else here does I/O.

import { type Bytes, concat, KIB, textOf, viewOf } from "./bytes.js";
import {
  type BlindfetchError,
  InputError,
  printable,
  refuseMalformed,
  UnavailableError,
  VerificationError,
} from "./errors.js";

/** One request that has been answered: all that the server saw of it, besides its headers. */
export interface Exchange {
  /** "Describe", "Catalog" or "Fetch". */
  method: string;
  sent: Uint8Array;
  receivedBytes: number;
  milliseconds: number;
  /** Of Catalog and Fetch: the server's own time from the end of the request, as it reports it. */
  serverMilliseconds?: number;
}

export interface Endpoint {
  /** It ends in a slash. */
  url: URL;
  token?: string;
  timeout: number;
  onExchange?: (exchange: Exchange) => void;
}

const UNARY_TYPE = "application/proto";
const STREAM_TYPE = "application/connect+proto";
const ENVELOPE_BYTES = 5;
const END_OF_STREAM = 2;
const MOST_ERROR_BYTES = 16 * KIB;

const statuses = new WeakMap<object, string>();

/** Returns the status with which the server refused a call, if that is what caused an error. */
export function statusOf(error: unknown): string | undefined {
  return error instanceof Error ? statuses.get(error) : undefined;
}

function failure(status: string, message: string): BlindfetchError {
  const text = `the server says: ${printable(message || status)}`;
  let error: BlindfetchError = new UnavailableError(text);
  if (status === "data_loss") error = new VerificationError(text);
  if (status === "unauthenticated") {
    error = new InputError("the server needs a token that it knows; give yours as `token`");
  }
  if (["invalid_argument", "not_found", "permission_denied", "unimplemented"].includes(status)) {
    error = new InputError(text);
  }
  statuses.set(error, status);
  return error;
}

function jsonOf(bytes: Bytes): Record<string, unknown> | undefined {
  try {
    return Object(JSON.parse(textOf(bytes) ?? ""));
  } catch {
    return undefined;
  }
}

// A proxy's refusal has no error of Connect's, so its HTTP status must do.
function failureOf(json: unknown, httpStatus: number): BlindfetchError {
  const { code, message } = Object(json);
  if (typeof code === "string") return failure(code, typeof message === "string" ? message : "");
  const isPassing = httpStatus === 408 || httpStatus === 429 || httpStatus >= 500;
  return failure(isPassing ? "unavailable" : "invalid_argument", `HTTP ${httpStatus}`);
}

// Returns `undefined` as soon as the body is longer than `mostBytes`.
async function readBody(response: Response, mostBytes: number): Promise<Bytes | undefined> {
  const reader = response.body?.getReader();
  let body = new Uint8Array(Math.min(mostBytes, 64 * KIB));
  let size = 0;
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    const end = size + next.value.length;
    if (end > mostBytes) return undefined;
    if (end > body.length) {
      const larger = new Uint8Array(Math.min(mostBytes, 2 * end));
      larger.set(body);
      body = larger;
    }
    body.set(next.value, size);
    size = end;
  }
  return body.subarray(0, size);
}

async function bodyOf(response: Response, type: string, mostBytes: number): Promise<Bytes> {
  const { status } = response;
  if (response.type === "opaqueredirect" || (status >= 300 && status < 400)) {
    throw new InputError("the server redirects, which is never followed; give its own URL");
  }
  if (status !== 200) {
    const body = await readBody(response, MOST_ERROR_BYTES);
    throw failureOf(body && jsonOf(body), status);
  }
  if (response.headers.get("content-type")?.split(";")[0] !== type) {
    throw new InputError("that URL is not the HTTP port of a blindfetch server");
  }
  return (await readBody(response, mostBytes)) ?? refuseMalformed("response, which is too long");
}

/** The calls of one look-up. Aborting its signal ends them, with the signal's reason. */
export class Connection {
  constructor(
    private readonly endpoint: Endpoint,
    private readonly signal?: AbortSignal,
  ) {}

  async unary(method: string, request: Bytes, mostBytes: number): Promise<Bytes> {
    const [body, exchange] = await this.post(method, UNARY_TYPE, request, mostBytes);
    this.endpoint.onExchange?.(exchange);
    return body;
  }

  /** Returns the messages of a stream that ends well. `mostBytes` counts their envelopes. */
  async stream(method: string, requests: Bytes[], mostBytes: number): Promise<Iterable<Bytes>> {
    const sent = concat(requests.flatMap((request) => [envelope(request.length), request]));
    const [body, exchange] = await this.post(
      method,
      STREAM_TYPE,
      sent,
      mostBytes + MOST_ERROR_BYTES,
    );
    let last: Bytes | undefined;
    for (last of envelopesOf(body));
    if (last?.[0] !== END_OF_STREAM) throw new UnavailableError("the response was cut short");
    const end = jsonOf(last.subarray(ENVELOPE_BYTES)) ?? refuseMalformed("end of a stream");
    if (end.error) throw failureOf(end.error, 500);
    const timing: unknown = Object(end.metadata)["server-timing"]?.[0];
    const duration = typeof timing === "string" ? /dur=([0-9.]+)/.exec(timing) : null;
    this.endpoint.onExchange?.(
      duration ? { ...exchange, serverMilliseconds: Number(duration[1]) } : exchange,
    );
    return messagesOf(body.subarray(0, body.length - last.length));
  }

  private async post(
    method: string,
    type: string,
    sent: Bytes,
    mostBytes: number,
  ): Promise<[Bytes, Exchange]> {
    const { url, token, timeout } = this.endpoint;
    if (this.signal?.aborted) throw this.signal.reason;
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, timeout);
    this.signal?.addEventListener("abort", abort);
    const start = performance.now();
    try {
      const response = await fetch(new URL(`blindfetch.v1.Pir/${method}`, url), {
        method: "POST",
        headers: {
          "Content-Type": type,
          "Connect-Protocol-Version": "1",
          ...(token === undefined ? {} : { Authorization: `Bearer ${token}` }),
        },
        body: sent,
        cache: "no-store",
        credentials: "omit",
        redirect: "manual",
        referrerPolicy: "no-referrer",
        signal: controller.signal,
      });
      const body = await bodyOf(response, type, mostBytes);
      const milliseconds = performance.now() - start;
      return [body, { method, sent, receivedBytes: body.length, milliseconds }];
    } catch (cause) {
      if (this.signal?.aborted) throw this.signal.reason;
      if (controller.signal.aborted) {
        throw new UnavailableError(`${url} did not answer within the timeout of ${timeout} ms`);
      }
      if (!(cause instanceof TypeError)) throw cause;
      throw new UnavailableError(
        `cannot reach ${url}; for a page of another origin, the server needs --allow-origin`,
        { cause },
      );
    } finally {
      clearTimeout(timer);
      this.signal?.removeEventListener("abort", abort);
      abort(); // drops whatever has not been read
    }
  }
}

function envelope(size: number): Bytes {
  const bytes = new Uint8Array(ENVELOPE_BYTES);
  viewOf(bytes).setUint32(1, size);
  return bytes;
}

function* envelopesOf(body: Bytes): Generator<Bytes> {
  const view = viewOf(body);
  for (let start = 0; start < body.length; ) {
    const rest = start + ENVELOPE_BYTES;
    const end = rest <= body.length ? rest + view.getUint32(start + 1) : rest;
    if (end > body.length) throw new UnavailableError("the response was cut short");
    yield body.subarray(start, end);
    start = end;
  }
}

function* messagesOf(body: Bytes): Generator<Bytes> {
  for (const one of envelopesOf(body)) {
    if (one[0] !== 0) refuseMalformed("envelope");
    yield one.subarray(ENVELOPE_BYTES);
  }
}
