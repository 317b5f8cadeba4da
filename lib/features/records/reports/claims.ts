import { plural } from "@/lib/base/words";
import type { Report } from "./format";

/** What `ledger verify` shows of a report's JSON, and what it leaves to trust. */
export function claimsOf(
  entries: number,
  holdsEveryLeaf: boolean,
  isOpen: boolean,
): Pick<Report, "proves" | "doesNotProve"> {
  const count = plural(entries, "entry", "entries");
  const proves = [
    "No figure or line has changed since the holder of the key signed it.",
    "Each entry that a line cites is in the ledger of the signed checkpoint.",
    holdsEveryLeaf
      ? `Nothing in the period was left out. The file holds the leaves of all its ${count}, from which the verifier makes every section again.`
      : `The period has exactly ${count}.`,
  ];
  const doesNotProve = [
    !holdsEveryLeaf &&
      "That the counts are right, or that no entry is missing from a list. The server read every entry and signed the result, but the file holds only those that it cites. A report made with --complete holds them all, and proves both.",
    isOpen &&
      "That nothing was recorded in the period after the report was made. The ledger had no later entry by then.",
    "The times to stop, and the timelines' words. They come from the halts' receipts as they stood when the report was made, and rest on the signature alone.",
    "That agents told the truth, or what they did without Checksix.",
    "That the server's clock was right. If it was set back near an end of the period, entries there may fall on the other side.",
    "That the holder of the key did not rewrite the whole ledger. Only a checkpoint that was kept elsewhere shows that.",
  ];
  return { proves, doesNotProve: doesNotProve.filter((claim) => claim !== false) };
}
