// A tag may be named before any agent has it, so it is never refused. But it is more often a typo. Browsers load this too.
import { didYouMean, nearMatch } from "@/lib/base/near-match";

/** Those of `tags` that no agent has, each with its near match and a sentence that says so. */
export function unusedTags(tags: string[], agents: { tags: string[] }[]) {
  const inUse = new Set(agents.flatMap((agent) => agent.tags));
  return [...new Set(tags)]
    .filter((tag) => !inUse.has(tag))
    .map((tag) => {
      const match = nearMatch(tag, inUse);
      return { tag, match, warning: `No agent has the tag ${JSON.stringify(tag)}.${didYouMean(match)}` };
    });
}
