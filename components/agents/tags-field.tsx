"use client";
import { type ComponentProps, useState } from "react";
import { useFleet, usePerson } from "@/components/live/session";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import { listIn } from "@/components/ui/form";
import { Sentence } from "@/components/ui/text";
import { unusedTags } from "@/lib/features/fleet/agents/unused-tags";
import { reachesTag } from "@/lib/features/fleet/people/reach";

/** A team does not see the agents of other teams, so it is told nothing about their tags. */
function useUnused(tags: string[]) {
  const [{ agents }, person] = [useFleet(), usePerson()];
  return unusedTags(tags, agents).filter(({ tag }) => reachesTag(person, tag));
}

/** For where tags are shown. It says nothing while agents have all of them. */
export function UnusedTags({ tags }: { tags: string[] }) {
  return useUnused(tags).map(({ tag, warning }) => (
    <Sentence key={tag} className="block font-normal text-warn text-xs">
      {warning}
    </Sentence>
  ));
}

interface TagsFieldProps extends Pick<ComponentProps<typeof Input>, "label" | "hint" | "required"> {
  initial?: string[] | null;
  /** An agent may well be the first with a tag, so only one that is like another is pointed out. */
  isOfAgent?: boolean;
}

/** The field `tags`. It points out a tag that no agent has, and never keeps a form from being sent. */
export function TagsField({ initial, isOfAgent = false, ...field }: TagsFieldProps) {
  const [text, setText] = useState(initial?.join(", ") ?? "");
  const tags = listIn(text);
  const unused = useUnused(tags).filter(({ match }) => !isOfAgent || match !== undefined);
  const replace = (tag: string, match: string) => setText(tags.map((each) => (each === tag ? match : each)).join(", "));
  return (
    <div>
      <Input
        {...field}
        name="tags"
        autoComplete="off"
        autoCapitalize="none"
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <div aria-live="polite">
        {unused.map(({ tag, match, warning }) => (
          <p key={tag} className="mt-1.5 flex items-center justify-between gap-2 text-warn">
            <Sentence>{warning}</Sentence>
            {match !== undefined && (
              <Button small onClick={() => replace(tag, match)}>
                Use it
              </Button>
            )}
          </p>
        ))}
      </div>
    </div>
  );
}
