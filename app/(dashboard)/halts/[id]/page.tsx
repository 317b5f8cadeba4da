import { livePage } from "@/app/_server/live-page";
import { receiptSource } from "@/app/data/sources";
import { ReceiptScreen } from "@/components/halts/receipt-screen";

export const metadata = { title: "Halt receipt" };

export default livePage(receiptSource, ReceiptScreen);
