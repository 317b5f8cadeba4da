import { redirect } from "next/navigation";
import { type PageProps, requirePerson } from "@/app/_server/page";
import { Page } from "@/components/ui/page";
import { asRole, atLeast } from "@/lib/features/fleet/people/roles";

export const metadata = { title: "Not allowed" };

export default async function NotAllowedPage({ searchParams }: PageProps) {
  const [{ role }, { needs }] = [await requirePerson(), await searchParams];
  const needed = asRole(String(needs));
  // The address outlives a change of role.
  if (atLeast(role, needed)) redirect("/");
  return (
    <Page title="Not allowed">
      <p>
        That page needs the {needed} role, and yours is {role}. An admin can change it.
      </p>
    </Page>
  );
}
