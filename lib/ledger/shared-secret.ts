import { hash, randomBytes } from "node:crypto";
import { setupProblem } from "@/lib/common/problem";
import { readOrCreateSetting } from "@/lib/db/settings";
import type { Db } from "@/lib/db/types";

const FINGERPRINT = "fingerprint:";

/**
 * The secret from which every key but the signing key derives. With CHECKSIX_SECRET the store keeps only
 * its fingerprint. Without, the store keeps one of its own, so that a second core needs nothing else.
 */
export async function sharedSecret(db: Db, given: string | undefined): Promise<string> {
  const fingerprint = given && FINGERPRINT + hash("sha256", given);
  const stored = await readOrCreateSetting(db, "secret", fingerprint ?? randomBytes(32).toString("hex"));
  if (!stored.startsWith(FINGERPRINT)) {
    if (!given) return stored;
    throw setupProblem(
      "wrong_secret",
      "This store was created without CHECKSIX_SECRET and keeps its own. Unset CHECKSIX_SECRET.",
    );
  }
  if (given && stored === fingerprint) return given;
  throw setupProblem("wrong_secret", "Set CHECKSIX_SECRET to the value that this store was created with.");
}
