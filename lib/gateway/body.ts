import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { invalid, messageOf, Problem } from "@/lib/common/problem";

export const MAX_BODY_BYTES = 4 * 1024 * 1024;
export const MAX_FORM_BYTES = 16 * 1024;
export const MAX_NESTING = 64;

const tooLarge = (maxBytes: number) =>
  new Problem(413, "body_too_large", `The body is larger than the limit of ${maxBytes} bytes.`);

/** Counts what arrives, since a length header can be absent. */
export function readBody(request: IncomingMessage, maxBytes = MAX_BODY_BYTES): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const cutShort = () => reject(new Problem(400, "body_incomplete", "The connection closed before the body ended."));
    if (Number(request.headers["content-length"]) > maxBytes) return reject(tooLarge(maxBytes));
    if (request.destroyed) return cutShort();
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else if (bytes - chunk.length <= maxBytes) reject(tooLarge(maxBytes));
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", cutShort);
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

export function parseJson(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new Problem(400, "malformed_json", "The body is not UTF-8.");
  const text = bytes.toString();
  let value: unknown;
  try {
    value = JSON.parse(text.startsWith("\uFEFF") ? text.slice(1) : text);
  } catch (error) {
    throw new Problem(400, "malformed_json", `The body is not JSON: ${messageOf(error)}`);
  }
  checkShape(value, 1);
  return value;
}

export async function readForm(request: IncomingMessage): Promise<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams((await readBody(request, MAX_FORM_BYTES)).toString()));
}
