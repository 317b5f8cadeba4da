import { headers } from "next/headers";
import { cache } from "react";
import type { Role } from "@/lib/access/roles";
import { callCore } from "@/lib/common/call-core";
import { Problem } from "@/lib/common/problem";
import { dashboardHost } from "@/lib/dashboard/host";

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
