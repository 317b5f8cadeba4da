import type { PageProps } from "@/app/_server/page";
import { contestSource } from "@/app/(dashboard)/peers/source";
import { ContestScreen } from "@/components/peers/contest-screen";

export const metadata = { title: "Contest" };

export default async function ContestPage({ params, searchParams }: PageProps<{ id: string }>) {
  return <ContestScreen live={await contestSource.first({ ...(await searchParams), ...(await params) })} />;
}
