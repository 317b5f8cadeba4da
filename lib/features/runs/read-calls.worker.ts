import { defineTask } from "@/lib/base/pool/task";
import type { LoggedStep } from "@/lib/rules/run/call-log";
import { loggedStep, textsInLedger } from "./logged-step";
import { decodeStep } from "./step-entry";
import type { StepOfTurn } from "./store";

export default defineTask("read-calls", (rows: StepOfTurn[]): LoggedStep[] =>
  rows.map((row) => {
    const entry = decodeStep(row);
    return loggedStep(entry.leaf, row, textsInLedger(entry));
  }),
);
