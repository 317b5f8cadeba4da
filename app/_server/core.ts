import { headers } from "next/headers";
import { cache } from "react";
import { Problem } from "@/lib/base/problem";
import type { Role } from "@/lib/features/fleet/people/roles";
import { clientOf, type Target } from "@/lib/http/client";
import { dashboardHost } from "@/lib/server/dashboard-process/host";

export interface Person {
  name: string;
  role: Role;
}

/** The core is called as whoever asked for this page, so that it checks their role and records their name. */
export async function coreAsVisitor(): Promise<Target> {
  const identity = [...(await headers())].filter(([name]) => name === "cookie" || name === "authorization");
  return { url: dashboardHost().coreUrl, headers: Object.fromEntries(identity) };
}

export const askCore = clientOf(coreAsVisitor);

/** Throws a 401 if nobody is signed in. */
export const currentPerson = cache(async (): Promise<Person> => {
  const { name, role, tags, readsContent } = await askCore("GET /v1/me");
  if (!role) throw new Problem(403, "forbidden", "The dashboard is for people. An agent's key cannot use it.");
  if (tags || readsContent === false) throw new Problem(403, "forbidden", "The dashboard needs a role with no limits.");
  return { name, role };
});
