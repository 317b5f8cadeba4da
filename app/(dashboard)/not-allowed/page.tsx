import { redirect } from "next/navigation";
import { type PageProps, requirePerson } from "@/app/_server/page";
import { Page } from "@/components/ui/page";
import { describeReach, isLimited } from "@/lib/features/fleet/people/reach";
import { asRole, atLeast } from "@/lib/features/fleet/people/roles";

export const metadata = { title: "Not allowed" };

export default async function NotAllowedPage({ searchParams }: PageProps) {
  const [person, { needs }] = [await requirePerson(), await searchParams];
  const needed = asRole(String(needs));
  // The address outlives a change of role.
  if (needs === "fleet" ? !isLimited(person) : atLeast(person.role, needed)) redirect("/");
  return (
    <Page title="Not allowed">
      <p>
        {needs === "fleet"
          ? `That page needs a role with no limits, and yours holds over ${describeReach(person)}.`
          : `That page needs the ${needed} role, and yours is ${person.role}.`}{" "}
        An admin can change it.
      </p>
    </Page>
  );
}
