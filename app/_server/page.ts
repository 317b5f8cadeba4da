import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { isProblem } from "@/lib/base/problem";
import { resultOf } from "@/lib/base/result";
import { atLeast, type Role } from "@/lib/features/fleet/people/roles";
import { PATH_HEADER } from "@/lib/http/page-headers";
import { currentPerson, type Person } from "./core";

export interface PageProps<Params = Record<never, string>> {
  /** Next.js leaves these percent-encoded. */
  params: Promise<Params>;
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}

/** For a page: sends anyone else to sign in, or to the page that says which role is needed. */
export async function requirePerson(role: Role = "viewer"): Promise<Person> {
  const { value: person, failure } = await resultOf(currentPerson);
  if (person) return atLeast(person.role, role) ? person : redirect(`/not-allowed?needs=${role}`);
  if (failure.status >= 500) throw new Error(failure.message);
  const path = (await headers()).get(PATH_HEADER) ?? "/";
  redirect(path === "/" ? "/sign-in" : `/sign-in?next=${encodeURIComponent(path)}`);
}

/** For a page that reads more than a limited role may. */
export function explainRefusal(error: unknown): never {
  if (isProblem(error) && error.status === 403) redirect("/not-allowed?needs=fleet");
  throw error;
}
