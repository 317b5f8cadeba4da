import type { PageProps } from "@/app/_server/page";
import { OverviewScreen } from "@/components/overview/overview-screen";
import { overviewSource } from "./source";

export const metadata = { title: "Overview" };

export default async function OverviewPage({ searchParams }: PageProps) {
  return <OverviewScreen live={await overviewSource.first(await searchParams)} />;
}
