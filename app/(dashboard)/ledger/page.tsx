import { livePage } from "@/app/_server/live-page";
import { ledgerSource } from "@/app/data/sources";
import { LedgerScreen } from "@/components/ledger/ledger-screen";

export const metadata = { title: "Ledger" };

export default livePage(ledgerSource, LedgerScreen);
