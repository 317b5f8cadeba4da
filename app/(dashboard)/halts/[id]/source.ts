import { defineSource } from "@/app/_server/source";
import { loadReceiptScreen, receiptFilterSchema } from "@/lib/halts/queries";

export const receiptSource = defineSource({ name: "receipt", params: receiptFilterSchema, load: loadReceiptScreen });
