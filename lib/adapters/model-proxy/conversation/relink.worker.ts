import { hash } from "node:crypto";
import { defineTask } from "@/lib/base/pool/task";
import type { Policy } from "@/lib/rules/policy/schema";
import { Passage } from "@/lib/rules/text/passage";

/** Clients trim and join a reply's parts in their own ways. */
export const digestOfWords = (text: string): string => hash("sha256", text.replaceAll(/\s+/g, ""), "base64url");

/** The digests of each text as the ledger would have it: with secrets masked, and with personal data masked too. */
export default defineTask("relink", ({ texts, patterns }: { texts: string[]; patterns: Policy["patterns"] }) =>
  texts.map((text) => {
    const passage = new Passage("content", text, { patterns });
    const masks = [passage.secrets, passage.secrets.concat(passage.personalData)];
    return masks.map((spans) => digestOfWords(String(passage.masked(spans))));
  }),
);
