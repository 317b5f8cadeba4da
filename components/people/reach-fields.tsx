"use client";
import { TagsField } from "@/components/agents/tags-field";
import { usePerson } from "@/components/live/session";
import { Checkbox } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import type { Reach } from "@/lib/features/fleet/people/reach";

/** An admin always reads content, whatever the box says. */
export const reachIn = ({ list, all, text }: Values) => ({
  tags: list("tags"),
  readsContent: all("readsContent").length > 0 || text("role") === "admin",
});

/** They start at the reach of whoever fills them in, which is the most that can be given. */
export function ReachFields({ initial }: { initial?: Reach }) {
  const own = usePerson();
  const { tags, readsContent } = initial ?? own;
  const hint = own.tags
    ? `One or more of ${own.tags.join(", ")}, with commas between.`
    : "Tags, with commas between. The role holds only over agents that have one. Empty is the whole fleet.";
  return (
    <>
      <TagsField label="Teams" required={own.tags !== null} initial={tags} hint={hint} />
      <Checkbox
        name="readsContent"
        defaultChecked={readsContent}
        disabled={!own.readsContent}
        label="Reads prompts, arguments and answers. An admin always does."
      />
    </>
  );
}
