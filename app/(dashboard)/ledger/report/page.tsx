import { redirect } from "next/navigation";
import { requirePerson } from "@/app/_server/page";
import { ReportScreen } from "@/components/report/report-screen";

export const metadata = { title: "Quarter’s report" };

export default async function ReportPage() {
  if ((await requirePerson()).tags) redirect("/not-allowed?needs=fleet");
  return <ReportScreen now={Date.now()} />;
}
