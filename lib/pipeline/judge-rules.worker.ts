import { defineTask } from "@/lib/base/pool/task";
import { brokenRules, type Decision } from "@/lib/rules/checks/broken-rules";
import { type PlainPast, pastFrom } from "@/lib/rules/run/call-log";
import { policyOf, type SentPolicy } from "./sent-policy";

interface Asked {
  policy: SentPolicy;
  decision: Decision;
  past: PlainPast;
}

export default defineTask("judge-rules", ({ policy, decision, past }: Asked) =>
  brokenRules(policyOf(policy), decision, pastFrom(past)),
);
