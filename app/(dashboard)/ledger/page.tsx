import type { PageProps } from "@/app/_server/page";
import { LedgerScreen } from "@/components/ledger/ledger-screen";
import { ledgerSource } from "./source";

export const metadata = { title: "Ledger" };

export default async function LedgerPage({ searchParams }: PageProps) {
  return <LedgerScreen live={await ledgerSource.first(await searchParams)} />;
}
