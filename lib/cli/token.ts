import { type Command, Option } from "commander";
import { parse } from "@/lib/base/parse";
import { ROLES } from "@/lib/features/fleet/people/roles";
import { localActor, withLocalStore } from "./local-store";

export function addToken(program: Command): void {
  program
    .command("token")
    .description("Create a person's token")
    .command("create")
    .argument("<name>", "whose it is; a new name becomes a person with no sign-in")
    .description("Print a new token. It works on the store, whether or not a server is running")
    .addOption(new Option("--role <role>", "what the token may do (required)").choices(ROLES).makeOptionMandatory())
    .option("--expires-at <time>", "when it stops working, such as 2030-01-31T00:00:00Z")
    .action(async (name: string, options: object) => {
      const { createToken, newTokenSchema } = await import("@/lib/features/fleet/people/create-token");
      const input = parse(newTokenSchema, { name, ...options });
      const { token } = await withLocalStore((store) => createToken(store, localActor(), input), { create: true });
      console.log(token);
    });
}
