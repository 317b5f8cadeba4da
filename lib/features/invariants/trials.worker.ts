import { defineTask } from "@/lib/base/pool/task";
import type { Policy } from "@/lib/rules/policy/schema";
import { storedStep } from "@/lib/rules/run/stored-step";

/** What the policy lets the ledger keep of each conversation. */
export default defineTask("trials", ({ said, policy }: { said: string[]; policy: Policy }) =>
  said.map((content) => {
    const kept = storedStep({ id: "trial", run: "trial", stage: "respond", content }, policy).content;
    return typeof kept === "string" && kept !== "" ? kept : undefined;
  }),
);
