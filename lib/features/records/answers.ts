import { z } from "zod";

export const signedHeadSchema = z.object({
  origin: z.string().describe("Names the ledger."),
  size: z.int(),
  root: z.string(),
  checkpoint: z.string(),
  verifierKey: z.string(),
});
export type SignedHead = z.infer<typeof signedHeadSchema>;

/** One line of a verification. Only the last has a verdict. */
export const verificationSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("running"), verified: z.int(), total: z.int() }),
  z.object({ state: z.literal("failed"), fault: z.string() }),
  z.object({
    state: z.literal("passed"),
    size: z.int(),
    root: z.string(),
    grewFrom: z.int().optional().describe("The size of the checkpoint that was given."),
  }),
]);
export type Verification = z.infer<typeof verificationSchema>;
