import type { PageProps } from "@/app/_server/page";
import { RunsScreen } from "@/components/runs/runs-screen";
import { runsSource } from "./source";

export const metadata = { title: "Runs" };

export default async function RunsPage({ searchParams }: PageProps) {
  return <RunsScreen live={await runsSource.first(await searchParams)} />;
}
