import type { PageProps } from "@/app/_server/page";
import { ReceiptScreen } from "@/components/halts/receipt-screen";
import { receiptSource } from "./source";

export const metadata = { title: "Halt receipt" };

export default async function ReceiptPage({ params, searchParams }: PageProps<{ id: string }>) {
  return <ReceiptScreen live={await receiptSource.first({ ...(await searchParams), ...(await params) })} />;
}
