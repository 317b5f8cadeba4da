import type { PageProps } from "@/app/_server/page";
import { InvariantsScreen } from "@/components/invariants/invariants-screen";
import { invariantsSource } from "./source";

export const metadata = { title: "Invariants" };

export default async function InvariantsPage({ searchParams }: PageProps) {
  return <InvariantsScreen live={await invariantsSource.first(await searchParams)} />;
}
