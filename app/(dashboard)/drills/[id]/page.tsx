import type { PageProps } from "@/app/_server/page";
import { ReportScreen } from "@/components/drills/report-screen";
import { drillSource } from "./source";

export const metadata = { title: "Drill report" };

export default async function DrillPage({ params }: PageProps<{ id: string }>) {
  return <ReportScreen live={await drillSource.first(await params)} />;
}
