import { createHash } from "node:crypto";
import { writeJson } from "../json.js";

export const fingerprint = (...parts: unknown[]): string =>
  createHash("sha256").update(writeJson(parts)).digest("base64url").slice(0, 32);

/** A map that forgets what was used longest ago. */
export class Recent<Value> {
  readonly #values = new Map<string, Value>();

  constructor(private readonly limit: number) {}

  get(key: string): Value | undefined {
    const value = this.#values.get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }

  set(key: string, value: Value): void {
    this.#values.delete(key);
    if (this.#values.set(key, value).size > this.limit) this.#values.delete(this.#values.keys().next().value as string);
  }
}
