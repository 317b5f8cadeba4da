import { z } from "zod";

export const signedHeadSchema = z.object({
  origin: z.string().describe("Names the ledger."),
  size: z.int(),
  root: z.string(),
  checkpoint: z.string(),
  verifierKey: z.string(),
});
export type SignedHead = z.infer<typeof signedHeadSchema>;
