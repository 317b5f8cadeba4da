import { hash, randomBytes } from "node:crypto";
import { canonicalJson } from "@/lib/base/json";
import { withIntegersAsText } from "@/lib/rules/large-integers";

const SALT_BYTES = 16;

export const contentDigest = (salt: string, text: string): string => hash("sha256", salt + text);

/** Asking the system for randomness costs the same for one salt as for many. */
const SALTS_AT_ONCE = 256;
let unusedSalts = "";

function newSalt(): string {
  unusedSalts ||= randomBytes(SALTS_AT_ONCE * SALT_BYTES).toString("hex");
  const salt = unusedSalts.slice(0, 2 * SALT_BYTES);
  unusedSalts = unusedSalts.slice(salt.length);
  return salt;
}

/** The salt is erased with the content, after which the digest cannot confirm a guess at it. */
export function sealContent(content: object | string) {
  const [text, salt] = [typeof content === "string" ? content : canonicalJson(withIntegersAsText(content)), newSalt()];
  return { text, salt, digest: contentDigest(salt, text) };
}
