import type { PageProps } from "@/app/_server/page";
import { InvariantScreen } from "@/components/invariants/invariant-screen";
import { invariantSource } from "./source";

export const metadata = { title: "Invariant" };

export default async function InvariantPage({ params, searchParams }: PageProps<{ code: string }>) {
  return <InvariantScreen live={await invariantSource.first({ ...(await searchParams), ...(await params) })} />;
}
