// A draft that is not saved stays with its browser tab, through links, reloads and a new sign-in.
import { z } from "zod";
import { readJsonOr, writeJson } from "@/lib/base/json";
import type { PolicyOwner } from "@/lib/rules/layers/owner";

const keptSchema = z.object({
  base: z.object({ version: z.number(), policy: z.record(z.string(), z.unknown()) }),
  text: z.string(),
  note: z.string(),
  /** The link's change that it already holds. */
  patch: z.record(z.string(), z.unknown()).optional(),
});
type Kept = z.infer<typeof keptSchema>;

export const draftKey = (person: string, { agent, tag }: PolicyOwner): string =>
  JSON.stringify(["policy draft", person, agent, tag]);

export const keptDraft = (key: string): Kept | undefined =>
  keptSchema.safeParse(readJsonOr(sessionStorage.getItem(key) ?? "", undefined)).data;

/** With no draft, it forgets the one that was kept. False if the browser has no room. */
export function keepDraft(key: string, draft: Kept | undefined): boolean {
  sessionStorage.removeItem(key);
  try {
    if (draft) sessionStorage.setItem(key, writeJson(draft));
    return true;
  } catch {
    return false;
  }
}
