import { type Command, Option } from "commander";
import { didYouMean, nearMatch } from "@/lib/base/near-match";
import { parse } from "@/lib/base/parse";
import { ROLES } from "@/lib/features/fleet/people/roles";
import { localActor, withLocalStore } from "./local-store";
import { warnOfTags } from "./warn-of-tags";

const collect = (tag: string, tags: string[] = []): string[] => [...tags, tag];

export function addToken(program: Command): void {
  program
    .command("token")
    .description("Create a person's token")
    .command("create")
    .argument("<name>", "whose it is; a new name becomes a person with no sign-in")
    .description("Print a new token. It works on the store, whether or not a server is running")
    .addOption(new Option("--role <role>", "what the token may do (required)").choices(ROLES).makeOptionMandatory())
    .option("--tag <tag>", "limit the role to agents with this tag; repeat it for several", collect)
    .option("--no-content", "withhold what agents were told, and what they said and did")
    .option("--expires-at <time>", "when it stops working, such as 2030-01-31T00:00:00Z")
    .action(async (name: string, { tag, content, ...options }: { tag?: string[]; content: boolean }) => {
      const { createToken, newTokenSchema } = await import("@/lib/features/fleet/people/create-token");
      const input = parse(newTokenSchema, { name, tags: tag, readsContent: content ? undefined : false, ...options });
      const { token, tags, isNewPerson, similar } = await withLocalStore(
        async (store) => {
          await warnOfTags(tag, { store });
          const people = await store.db.person.findMany({ select: { name: true } });
          const similar = nearMatch(
            name,
            people.map((person) => person.name),
          );
          return { ...(await createToken(store, localActor(), input)), similar };
        },
        { create: true },
      );
      console.log(token);
      // A script that makes a plainly new name expects only the token.
      if (isNewPerson && (similar || process.stderr.isTTY))
        console.error(
          `Nobody was called ${name}, so that is a new ${input.role} with no sign-in.${didYouMean(similar)}`,
        );
      if (tags && !tag) console.error(`Like ${name}, this token is limited to agents tagged ${tags.join(" or ")}.`);
    });
}
