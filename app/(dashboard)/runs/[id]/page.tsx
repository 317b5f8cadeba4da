import type { PageProps } from "@/app/_server/page";
import { RunScreen } from "@/components/runs/run-screen";
import { runSource } from "./source";

export const metadata = { title: "Run" };

export default async function RunPage({ params, searchParams }: PageProps<{ id: string }>) {
  return <RunScreen live={await runSource.first({ ...(await searchParams), ...(await params) })} />;
}
