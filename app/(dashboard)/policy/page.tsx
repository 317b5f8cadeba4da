import type { PageProps } from "@/app/_server/page";
import { policySource } from "@/app/data/sources";
import { PolicyScreen } from "@/components/policy/policy-screen";
import { describePolicyOf } from "@/lib/rules/layers/owner";

export const metadata = { title: "Policy" };

export default async function PolicyPage({ searchParams }: PageProps) {
  const { patch, ...filter } = await searchParams;
  const live = await policySource.first(filter);
  return (
    <PolicyScreen key={describePolicyOf(live.data)} live={live} patch={typeof patch === "string" ? patch : undefined} />
  );
}
