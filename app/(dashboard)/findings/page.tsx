import type { PageProps } from "@/app/_server/page";
import { findingsSource } from "@/app/data/sources";
import { FindingsScreen } from "@/components/runs/findings-screen";
import { CHECKS } from "@/lib/rules/judging/registry";

export const metadata = { title: "Findings" };

export default async function FindingsPage({ searchParams }: PageProps) {
  return (
    <FindingsScreen live={await findingsSource.first(await searchParams)} checks={CHECKS.map(({ name }) => name)} />
  );
}
