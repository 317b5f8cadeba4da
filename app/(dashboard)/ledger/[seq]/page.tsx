import { livePage } from "@/app/_server/live-page";
import { entrySource } from "@/app/data/sources";
import { EntryScreen } from "@/components/ledger/entry-screen";

export const metadata = { title: "Ledger entry" };

export default livePage(entrySource, EntryScreen);
