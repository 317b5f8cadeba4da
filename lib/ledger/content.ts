import { hash, randomBytes } from "node:crypto";
import { canonicalJson } from "@/lib/base/json";
import { withIntegersAsText } from "@/lib/rules/large-integers";

const SALT_BYTES = 16;

export const contentDigest = (salt: string, text: string): string => hash("sha256", salt + text);

/** The salt is erased with the content, after which the digest cannot confirm a guess at it. */
export function sealContent(content: object) {
  const [text, salt] = [canonicalJson(withIntegersAsText(content)), randomBytes(SALT_BYTES).toString("hex")];
  return { text, salt, digest: contentDigest(salt, text) };
}
