import type { Core } from "@/lib/features/core";
import type { WaysIn } from "@/lib/features/fleet/answers";
import type { PersonCaller } from "./caller";
import { manages, reachOf } from "./reach";
import { recoveryHashesOf } from "./second-factor";

/** How people prove who they are, tokens apart. An admin is told of those whom they manage, and others of themselves. */
export async function readWaysIn({ db, settings }: Core, caller: PersonCaller): Promise<WaysIn> {
  const name = caller.role === "admin" ? undefined : caller.name;
  const people = await db.person.findMany({ where: { name }, include: { accounts: true }, orderBy: { name: "asc" } });
  const factors = new Map(
    (await db.secondFactor.findMany({ where: { person: name } })).map((row) => [row.person, row]),
  );
  const links = new Map((await db.slackLink.findMany({ where: { person: name } })).map((row) => [row.person, row]));
  return {
    offered: { singleSignOn: settings.oidc !== undefined, slack: settings.slack !== undefined },
    people: people
      .filter((person) => person.name === caller.name || manages(caller, reachOf(person)))
      .map(({ name, accounts: [account] }) => {
        const factor = factors.get(name);
        return {
          name,
          signsInBy: account ? (account.password ? "password" : "sso") : null,
          secondFactor: factor ? { recoveryCodes: recoveryHashesOf(factor).length } : null,
          slackUser: links.get(name)?.userName ?? null,
        };
      }),
  };
}
