import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { readJson } from "@/lib/base/json";
import { asBuffer, joinBytes } from "@/lib/base/pool/bytes";
import { invalid, messageOf, Problem } from "@/lib/base/problem";
import type { Claim } from "./in-flight";

export const MAX_BODY_BYTES = 4 * 1024 * 1024;
export const MAX_FORM_BYTES = 16 * 1024;
export const MAX_NESTING = 64;
/** In a body past `MAX_BODY_BYTES`, which could hold about as many. Read, each can take a hundred bytes. */
export const MAX_VALUES = 2_000_000;
const BODY_TIMEOUT_MS = 20_000;

const tooLarge = (maxBytes: number) =>
  new Problem(413, "body_too_large", `The body is larger than the limit of ${maxBytes} bytes.`);
const cutShort = () => new Problem(400, "body_incomplete", "The connection closed before the body ended.");
const tooSlow = () => new Problem(408, "body_timeout", `The body did not end within ${BODY_TIMEOUT_MS} ms.`);
const overloaded = () =>
  new Problem(503, "overloaded", "This sender has too many large bodies in flight. Try again shortly.", {
    retryAfterSeconds: 1,
  });

/** Counts what arrives, since a length header can be absent. Only a small body may go without a `claim`. */
export function readBody(request: IncomingMessage, maxBytes = MAX_BODY_BYTES, claim?: Claim): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const declared = Number(request.headers["content-length"] ?? 0);
    if (declared > maxBytes) return reject(tooLarge(maxBytes));
    if (request.destroyed) return reject(cutShort());
    if (claim?.add(declared) === false) return reject(overloaded());
    // Most bodies have arrived whole, and need no stream.
    if (request.complete && request.readableLength === declared)
      return resolve(request.read(declared) ?? Buffer.alloc(0));
    // Pages that are never written take no memory.
    let whole = declared > 0 ? Buffer.allocUnsafeSlow(declared) : undefined;
    let chunks: Buffer[] | undefined = [];
    let bytes = 0;
    const timer = setTimeout(() => end(tooSlow()), BODY_TIMEOUT_MS);

    /** Whatever still arrives is read and dropped, so that the client gets to see the refusal. */
    function end(problem?: Problem): void {
      if (!chunks) return;
      clearTimeout(timer);
      if (problem) reject(problem);
      else resolve(whole?.subarray(0, bytes) ?? joinBytes(chunks));
      [chunks, whole] = [undefined, undefined];
    }
    request.on("data", (chunk: Buffer) => {
      if (!chunks) return;
      if (whole) chunk.copy(whole, bytes);
      else chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes) end(tooLarge(maxBytes));
      else if (bytes > declared && claim?.add(chunk.length) === false) end(overloaded());
    });
    request.on("end", end);
    request.on("error", () => end(cutShort()));
  });
}

function checkShape(value: unknown, depth: number): void {
  if (typeof value === "number" && !Number.isFinite(value))
    throw invalid("", "The body holds a number that is too large.");
  if (typeof value !== "object" || value === null) return;
  if (depth > MAX_NESTING)
    throw new Problem(400, "body_too_deep", `The body nests deeper than the limit of ${MAX_NESTING} levels.`);
  for (const item of Array.isArray(value) ? value : Object.values(value)) checkShape(item, depth + 1);
}

const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

function countValues(json: Uint8Array): number {
  let values = 0;
  for (let at = 0, isQuoted = false; at < json.length; at++) {
    const byte = json[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isQuoted = !isQuoted;
    else if (!isQuoted && (byte === COMMA || byte === BRACE || byte === BRACKET)) values++;
  }
  return values;
}

export function parseJson(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_BODY_BYTES && countValues(bytes) > MAX_VALUES)
    throw new Problem(413, "body_too_large", `The body holds more than the limit of ${MAX_VALUES} values.`);
  if (!isUtf8(bytes)) throw new Problem(400, "malformed_json", "The body is not UTF-8.");
  const text = asBuffer(bytes).toString();
  let value: unknown;
  try {
    value = readJson(text.startsWith("\uFEFF") ? text.slice(1) : text);
  } catch (error) {
    throw new Problem(400, "malformed_json", `The body is not JSON: ${messageOf(error)}`);
  }
  checkShape(value, 1);
  return value;
}

export async function readForm(request: IncomingMessage): Promise<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams((await readBody(request, MAX_FORM_BYTES)).toString()));
}
