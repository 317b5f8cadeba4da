import type { PageProps } from "@/app/_server/page";
import { policySource } from "@/app/data/sources";
import { PolicyScreen } from "@/components/policy/policy-screen";
import { positionField } from "@/lib/base/paging";
import { describePolicyOf } from "@/lib/rules/layers/owner";

export const metadata = { title: "Policy" };

export default async function PolicyPage({ searchParams }: PageProps) {
  const { patch, against, ...filter } = await searchParams;
  const live = await policySource.first(filter);
  return (
    <PolicyScreen
      key={describePolicyOf(live.data)}
      live={live}
      patch={typeof patch === "string" ? patch : undefined}
      against={positionField.safeParse(against).data}
    />
  );
}
