import type { PageProps } from "@/app/_server/page";
import { EntryScreen } from "@/components/ledger/entry-screen";
import { entrySource } from "./source";

export const metadata = { title: "Ledger entry" };

export default async function EntryPage({ params }: PageProps<{ seq: string }>) {
  return <EntryScreen live={await entrySource.first(await params)} />;
}
