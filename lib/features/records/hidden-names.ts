import type { Entry } from "@/lib/base/db/types";
import { contentDigest } from "@/lib/ledger/content";
import { parseLeaf } from "@/lib/ledger/leaf";
import { hashLeaf } from "@/lib/ledger/merkle";
import { ANOTHER_TEAM } from "@/lib/rules/scope";

/** The parts of an entry in which its reader's filter hid another team's name. No proof holds for those. */
export function hiddenNamesIn({ leaf, hashes, salt, content }: Pick<Entry, "leaf" | "hashes" | "salt" | "content">): {
  inLeaf: boolean;
  inContent: boolean;
} {
  const hash = hashLeaf(leaf);
  return {
    inLeaf: leaf.includes(ANOTHER_TEAM) && !Buffer.from(hashes, "base64").subarray(0, hash.length).equals(hash),
    inContent:
      !!content?.includes(ANOTHER_TEAM) && contentDigest(salt ?? "", content) !== parseLeaf(leaf).contentDigest,
  };
}
