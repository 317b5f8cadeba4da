import { hash, randomFillSync } from "node:crypto";
import { canonicalJson } from "@/lib/base/json";
import { withIntegersAsText } from "@/lib/rules/large-integers";

const SALT_BYTES = 16;
/** One call to the generator serves many entries. */
const saltPool = Buffer.alloc(256 * SALT_BYTES);
let saltOffset = saltPool.length;

function newSalt(): string {
  if (saltOffset === saltPool.length) {
    randomFillSync(saltPool);
    saltOffset = 0;
  }
  saltOffset += SALT_BYTES;
  return saltPool.toString("hex", saltOffset - SALT_BYTES, saltOffset);
}

export const contentDigest = (salt: string, text: string): string => hash("sha256", salt + text);

/** The salt is erased with the content, after which the digest cannot confirm a guess at it. */
export function sealContent(content: object) {
  const [text, salt] = [canonicalJson(withIntegersAsText(content)), newSalt()];
  return { text, salt, digest: contentDigest(salt, text) };
}
