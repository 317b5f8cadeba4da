import { headers } from "next/headers";
import { cache } from "react";
import type { Db } from "@/lib/base/db/types";
import { Problem } from "@/lib/base/problem";
import type { Rights } from "@/lib/features/fleet/people/caller";
import { dbSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { clientOf, type Target } from "@/lib/http/client";
import { dashboardHost } from "@/lib/server/dashboard-process/host";

export type Person = Rights & { name: string };

/** The core is called as whoever asked for this page, so that it checks their role and records their name. */
export async function coreAsVisitor(): Promise<Target> {
  const identity = [...(await headers())].filter(([name]) => name === "cookie" || name === "authorization");
  return { url: dashboardHost().coreUrl, headers: Object.fromEntries(identity) };
}

export const askCore = clientOf(coreAsVisitor);

/** Throws a 401 if nobody is signed in. */
export const currentPerson = cache(async (): Promise<Person> => {
  const { name, role, tags = null, readsContent = true } = await askCore("GET /v1/me");
  if (!role) throw new Problem(403, "forbidden", "The dashboard is for people. An agent's key cannot use it.");
  return { name, role, tags, readsContent };
});

/** The store as this person may see it. A screen has no other way to it. */
export const dbOf = (person: Person): Promise<Db> => dbSeenBy(dashboardHost().db, person);
