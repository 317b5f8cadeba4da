import { type PageProps, requirePerson } from "@/app/_server/page";
import { Page } from "@/components/ui/page";
import { asRole } from "@/lib/access/roles";

export const metadata = { title: "Not allowed" };

export default async function NotAllowedPage({ searchParams }: PageProps) {
  const [{ role }, { needs }] = [await requirePerson(), await searchParams];
  return (
    <Page title="Not allowed">
      <p>
        That page needs the {asRole(String(needs))} role, and yours is {role}. An admin can change it.
      </p>
    </Page>
  );
}
