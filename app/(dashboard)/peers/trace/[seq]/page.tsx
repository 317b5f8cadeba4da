import type { PageProps } from "@/app/_server/page";
import { traceSource } from "@/app/(dashboard)/peers/source";
import { TraceScreen } from "@/components/peers/trace-screen";

export const metadata = { title: "Trace" };

export default async function TracePage({ params }: PageProps<{ seq: string }>) {
  return <TraceScreen live={await traceSource.first(await params)} />;
}
