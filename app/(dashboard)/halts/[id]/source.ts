import { defineSource } from "@/app/_server/source";
import { loadReceiptScreen, receiptFilterSchema } from "@/lib/features/kill-switch/halts/queries";

export const receiptSource = defineSource({ name: "receipt", params: receiptFilterSchema, load: loadReceiptScreen });
