import { headers } from "next/headers";
import { cache } from "react";
import { callCore } from "@/lib/base/call-core";
import { Problem } from "@/lib/base/problem";
import type { Role } from "@/lib/features/fleet/people/roles";
import { dashboardHost } from "@/lib/server/dashboard-process/host";

export interface Person {
  name: string;
  role: Role;
}

/** Calls the core as whoever asked for this page, so that the core checks their role and records their name. */
export async function askCore<Answer = unknown>(
  method: string,
  path: string,
  body?: unknown,
  extra?: Record<string, string>,
): Promise<Answer> {
  const incoming = await headers();
  const identity = Object.fromEntries(
    ["cookie", "authorization"].flatMap((name) => (incoming.has(name) ? [[name, incoming.get(name) ?? ""]] : [])),
  );
  return callCore(dashboardHost().coreUrl, { method, path, body, headers: { ...identity, ...extra } });
}

/** Throws a 401 if nobody is signed in. */
export const currentPerson = cache(async (): Promise<Person> => {
  const { name, role } = await askCore<{ name: string; role?: Role }>("GET", "/v1/me");
  if (!role) throw new Problem(403, "forbidden", "The dashboard is for people. An agent's key cannot use it.");
  return { name, role };
});
